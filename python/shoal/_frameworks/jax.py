"""JAX arrays that are traced, or spread over several devices."""

from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp

from shoal._frameworks.framework import Differentiable
from shoal._frameworks.jax_primitive import bind, conjugates
from shoal._frameworks.steps import Step


class Jax(Differentiable):
    xp = jnp

    def asarray(self, array: Any) -> Any:
        return jnp.asarray(array)

    def cast(self, array: Any, dtype: str) -> Any:
        return array.astype(jax.dtypes.canonicalize_dtype(jnp.dtype(dtype)))

    def arange(self, count: int, like: Any) -> Any:  # noqa: ARG002
        return jnp.arange(count)

    def eye(self, like: Any, dtype: Any) -> Any:
        return jnp.eye(*like.shape[-2:], dtype=dtype)

    def constant(self, array: Any) -> Any:
        return jax.lax.stop_gradient(array)

    def pull_back(
        self, function: Callable[..., Any], inputs: Sequence[Any], cotangents: Sequence[Any]
    ) -> Any:
        return conjugates(jax.vjp(function, *inputs)[1](conjugates(cotangents)))

    def adjoint(
        self, linear: Callable[..., Any], like: Sequence[Any], vectors: Sequence[Any]
    ) -> Any:
        return conjugates(jax.linear_transpose(linear, *like)(conjugates(vectors)))

    def join(self, arrays: Sequence[Any], axis: int) -> Any:
        return jnp.concatenate(arrays, axis)

    def take_from_rows(self, array: Any, indices: Any) -> Any:
        return jnp.take_along_axis(array, indices, -1)

    def apply(
        self,
        step: Step,
        inputs: Sequence[Any],
        raising: int = 0,  # noqa: ARG002
        info: bool = False,  # noqa: ARG002
    ) -> Sequence[Any]:
        return bind(step, inputs)

    def refuse_stream(self, function: str) -> ValueError:
        return ValueError(f"shoal.{function}: XLA runs this call, so stream= cannot be given")

    def refuse_writing(self, function: str, name: str) -> ValueError:
        return ValueError(
            f"shoal.{function}: XLA runs this call, and cannot write to {name}. "
            "Use its results, in which failed matrices are NaN."
        )


FRAMEWORK = Jax()
