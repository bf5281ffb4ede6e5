"""The JAX primitive that runs a step, and its rule for each of JAX's transformations."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
from jax.extend.core import Primitive
from jax.interpreters import ad, batching, mlir, xla

from shoal import _core, _derivatives
from shoal._frameworks import steps
from shoal._frameworks.steps import Composite, Step

_TARGET = "shoal"

_step_p = Primitive("shoal")
_step_p.multiple_results = True


def bind(step: Step, inputs: Sequence[Any]) -> Sequence[Any]:
    results: Sequence[Any] = _step_p.bind(*_varying_alike(inputs), step=step)
    return results


def _varying_alike(inputs: Sequence[Any]) -> Sequence[Any]:
    """Under `shard_map`, a primitive's operands must vary over the same axes of the mesh."""
    if not jax.sharding.get_abstract_mesh().manual_axes:
        return inputs
    varying = [jax.typeof(x).manual_axis_type.varying for x in inputs]
    return [
        jax.lax.pcast(x, tuple(frozenset().union(*varying) - own), to="varying")
        for x, own in zip(inputs, varying, strict=True)
    ]


def _result_types(*inputs: Any, step: Step) -> list[Any]:
    """Results are sharded along the batch as the inputs are, and each matrix is on one device."""
    rank = len(steps.batch_shape(step, inputs))
    spec = [next(filter(None, (x.sharding.spec[i] for x in inputs)), None) for i in range(rank)]
    meshed = next((x for x in inputs if not x.sharding.mesh.empty), inputs[0])
    sharding = meshed.sharding.update(spec=jax.sharding.PartitionSpec(*spec))
    types = []
    for shape, name in steps.describe_results(step, inputs):
        dtype = jnp.dtype(name)
        if jax.dtypes.canonicalize_dtype(dtype) != dtype:
            raise TypeError(f"shoal: a result is {name}, which needs jax_enable_x64")
        types.append(meshed.update(shape=shape, dtype=dtype, weak_type=False, sharding=sharding))
    return types


def _lower(ctx: Any, *operands: Any, step: Step) -> Any:
    if isinstance(step, Composite):
        inlined = mlir.lower_fun(lambda a, e: [step.function(a, e, *step.options)])
        return inlined(ctx, *operands)
    key = step.name + steps.encode_options(step)
    _core.xla_register(key, step.variant)
    return jax.ffi.ffi_lowering(_TARGET)(ctx, *operands, variant=key)


def _map(inputs: Sequence[Any], dims: Sequence[int | None], step: Step) -> Any:
    moved = [
        x[None] if dim is None else jnp.moveaxis(x, dim, 0)
        for x, dim in zip(inputs, dims, strict=True)
    ]
    results = bind(step, moved)
    return results, [0] * len(results)


def conjugates(arrays: Sequence[Any]) -> list[Any]:
    """JAX transposes where the rules take adjoints, and conjugates turn one into the other."""
    return [None if x is None else x.conj() for x in arrays]


# The rules run under `jit`, so that they make their constants where their operands are.
@partial(jax.jit, static_argnums=0)
def _push_forward(step: Step, operands: Sequence[Any], tangents: Sequence[Any]) -> Any:
    return _derivatives.push_forward(step, operands, tangents)


@partial(jax.jit, static_argnums=(0, 3))
def _pull_back(step: Step, operands: Sequence[Any], cotangents: Sequence[Any], types: Any) -> Any:
    return conjugates(_derivatives.pull_back(step, operands, conjugates(cotangents), types))


def _without_zeros(vectors: Sequence[Any]) -> list[Any]:
    return [None if isinstance(x, ad.Zero) else x for x in vectors]


def _jvp(inputs: Sequence[Any], tangents: Sequence[Any], step: Step) -> Any:
    results = bind(step, inputs)
    pushed = _push_forward(step, [*inputs, *results], _without_zeros(tangents))
    return results, [
        ad.Zero(jax.typeof(result).to_tangent_aval()) if tangent is None else tangent
        for result, tangent in zip(results, pushed, strict=True)
    ]


def _transpose(cotangents: Sequence[Any], *inputs: Any, step: Step) -> Any:
    """Where a step is linear in an input, its rule needs neither that input nor the results."""
    known = [None if ad.is_undefined_primal(x) else x for x in inputs]
    types = [(x.aval.shape, x.aval.dtype) if ad.is_undefined_primal(x) else None for x in inputs]
    operands = known + [None] * len(cotangents)
    return _pull_back(step, operands, _without_zeros(cotangents), tuple(types))


_step_p.def_impl(partial(xla.apply_primitive, _step_p))
_step_p.def_abstract_eval(_result_types)
batching.primitive_batchers[_step_p] = _map
ad.primitive_jvps[_step_p] = _jvp
ad.primitive_transposes[_step_p] = _transpose
for _platform, _xla_name in (("cpu", "cpu"), ("cuda", "CUDA")):
    jax.ffi.register_ffi_target(_TARGET, _core.xla_handler(_platform == "cuda"), _xla_name)
    mlir.register_lowering(_step_p, _lower, _platform)
