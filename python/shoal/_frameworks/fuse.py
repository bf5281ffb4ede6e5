"""Values that `shoal.fuse` is tracing.

A body's operations read lower triangles and take few options, so transposes do the rest.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from shoal._frameworks.framework import Framework
from shoal._frameworks.steps import Custom, Step
from shoal._fuse import operations
from shoal._fuse.algebra import matmul
from shoal._fuse.trace import current, refuse
from shoal._fuse.traced import Traced, lift
from shoal._primitive import Primitive


class Fuse(Framework):
    xp = np

    def asarray(self, array: Any) -> Any:
        return lift(array)

    def cast(self, array: Any, dtype: str) -> Any:
        return array.astype(dtype)

    def call(self, *arguments: Any) -> Any:
        try:
            return super().call(*arguments)
        except (TypeError, ValueError) as error:
            if str(error).startswith(f"shoal.{current().function}:"):
                raise
            refuse(str(error).removeprefix("shoal."), type(error))  # to name the user's line

    def apply(
        self,
        step: Step,
        inputs: Sequence[Any],
        raising: int = 0,
        info: bool = False,  # noqa: ARG002
    ) -> Sequence[Any]:
        assert isinstance(step, Primitive)
        if isinstance(step, Custom):
            refuse("a gufunc's C++ cannot be traced. Write it with shoal.fuse, or call it outside.")
        a, *others = inputs
        match step.name, step.options:
            case (("matmul" | "matvec"), _):
                return [matmul(*inputs)]
            case "cholesky", (False,):
                return [x.T for x in self.apply(Primitive("cholesky", (True,)), [a.T], raising)]
            case "polar", (True, proper):
                return [
                    x.T for x in self.apply(Primitive("polar", (False, proper)), [a.T], raising)
                ]
            case "solve_triangular", (lower, trans, unit_diagonal):
                if unit_diagonal:
                    a = np.where(np.eye(len(a), dtype=bool), 1, a)
                step = Primitive(step.name, (lower == (trans == 0), 0, False))
                inputs = [_transposed(a, trans), *others]
            case name, (*options, False) if count := operations.HERMITIAN_INPUTS.get(name):
                step = Primitive(name, (*options, True))
                inputs = [*(_transposed(x, 2) for x in inputs[:count]), *inputs[count:]]
        return operations.call(step, inputs, raising)

    def gemm(self, *arguments: Any) -> Any:
        a, b, c, alpha, beta, trans_a, trans_b, axes, stream = arguments
        if not isinstance(c, Traced) or c.shares_entries or (axes, stream) != (None, None):
            refuse("shoal.gemm cannot change this c in place. Write c = alpha * a @ b + beta * c.")
        product = matmul(_transposed(lift(a), trans_a), _transposed(lift(b), trans_b))
        terms = [x * factor for x, factor in ((product, alpha), (c, beta)) if factor != 0]
        total = lift(sum(terms[1:], terms[0]) if terms else np.zeros(c.shape))
        if total.shape != c.shape:
            refuse(f"shoal.gemm: c must be {total.shape}, but is {c.shape}", ValueError)
        c.assign(total.astype(c.dtype))
        return c

    def sort_rows(self, function: str, inputs: Sequence[Any], descending: bool) -> Sequence[Any]:
        return operations.sort_rows(function, inputs, descending)

    def refuse_stream(self, function: str) -> ValueError:
        return ValueError(f"shoal.{function}: stream= is for the fused function, and not its parts")

    def refuse_writing(self, function: str, name: str) -> ValueError:
        return ValueError(
            f"shoal.{function}: a fused function cannot write to {name}. Use the result."
        )


def _transposed(a: Any, trans: int) -> Any:
    return (a.conj() if trans == 2 else a).T if trans else a


FRAMEWORK = Fuse()
