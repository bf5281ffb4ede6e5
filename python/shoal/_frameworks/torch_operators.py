"""Steps as PyTorch records them: operators of `torch.library`, behind one autograd function.

Graphs hold the operators. Calls reach them through `Run`, because `torch.func` and forward mode
can differentiate only an autograd function.
"""

import inspect
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch.autograd import forward_ad

from shoal import _core, _derivatives
from shoal._frameworks import steps
from shoal._frameworks.steps import Composite, Step
from shoal._primitive import Primitive


@dataclass(frozen=True)
class Request:
    step: Step
    raising: int
    info: bool


class Run(torch.autograd.Function):  # type: ignore[misc]
    """Takes a `Request` and the inputs, and returns a tuple."""

    @classmethod
    def record(cls, request: Request, inputs: Sequence[Any]) -> tuple[Any, ...]:
        # `is_grads_batched` has an older vmap, which would drop what a function records. It does
        # run an operator on each slice, and so with the operator's own derivative.
        if any(map(torch._C._functorch.is_legacy_batchedtensor, inputs)):
            return cls.forward(request, *inputs)
        results: tuple[Any, ...] = cls.apply(request, *inputs)
        return results

    @staticmethod
    def forward(request: Request, *inputs: Any) -> tuple[Any, ...]:
        step = request.step
        if isinstance(step, Composite):
            return (step.function(*inputs, *step.options),)
        if not request.info:  # tensors that only need a gradient are plain by now
            results = _core.try_call(
                step.variant, inputs, None, request.raising, None, None, False, None
            )
            if results is not NotImplemented:
                return _as_tuple(results)
        operator = operator_for(step, request.raising != 0, request.info)
        return _as_tuple(operator(*inputs, steps.encode_options(step), request.raising))

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Any, ...], output: tuple[Any, ...]) -> None:
        request, *tensors = inputs
        _save(ctx, request.step, tensors, output)
        ctx.save_for_forward(*tensors, *output)

    @staticmethod
    def backward(ctx: Any, *cotangents: Any) -> tuple[Any, ...]:
        return None, *_pull_back(ctx, ctx.needs_input_grad[1:], cotangents)

    @staticmethod
    def jvp(ctx: Any, _request: None, *tangents: Any) -> tuple[Any, ...]:
        # PyTorch turns forward mode off here, which would hide this work from an outer `jvp`.
        with forward_ad._set_fwd_grad_enabled(True):
            operands = [forward_ad.unpack_dual(x).primal for x in ctx.saved_tensors]
            return _derivatives.push_forward(ctx.step, operands, tangents)

    @staticmethod
    def vmap(_info: Any, in_dims: tuple[Any, ...], request: Request, *inputs: Any) -> Any:
        return Run.record(request, _mapped_axis_first(inputs, in_dims[1:])), 0


# `apply` asks for it on every call, and working it out would take longer than a small kernel.
vars(Run.forward)["__signature__"] = inspect.signature(Run.forward)


def _as_tuple(results: Any) -> tuple[Any, ...]:
    return results if isinstance(results, tuple) else (results,)


def _mapped_axis_first(inputs: Sequence[Any], dims: Sequence[int | None]) -> list[Any]:
    return [
        x[None] if dim is None else x.movedim(dim, 0) for x, dim in zip(inputs, dims, strict=False)
    ]


def _save(ctx: Any, step: Step, inputs: Sequence[Any], outputs: Sequence[Any]) -> None:
    ctx.step, ctx.types = step, [(x.shape, x.dtype) for x in inputs]
    ctx.save_for_backward(*_derivatives.needed(step, [*inputs, *outputs]))
    ctx.set_materialize_grads(False)


def _pull_back(ctx: Any, wanted: Sequence[bool], cotangents: Sequence[Any]) -> list[Any]:
    types = [
        kind if is_wanted else None for kind, is_wanted in zip(ctx.types, wanted, strict=False)
    ]
    return _derivatives.pull_back(ctx.step, ctx.saved_tensors, cotangents, types)


_LIBRARY = torch.library.Library("shoal", "FRAGMENT")
_OPERATORS: dict[str, Any] = {}
_DEFINING = threading.Lock()


def operator_for(primitive: Primitive, checked: bool, info: bool) -> Any:
    """Return an operator, such as `torch.ops.shoal.solve_checked`, which is defined on first use.

    After its tensors it takes the primitive's encoded options, and the failures to raise.
    """
    name = primitive.name + "_checked" * checked + "_with_info" * info
    with _DEFINING:
        if name not in _OPERATORS:
            _OPERATORS[name] = _define(name, primitive, checked, info)
        return _OPERATORS[name]


def _define(name: str, sample: Primitive, checked: bool, info: bool) -> Any:
    input_names, output_names = steps.operand_names(sample)

    def split(arguments: Sequence[Any]) -> tuple[Primitive, Sequence[Any]]:
        return steps.with_options(sample, arguments[-2]), arguments[:-2]

    def allocate(*arguments: Any) -> Any:
        primitive, inputs = split(arguments)
        described = steps.describe_results(primitive, inputs)
        if info:
            described.append((steps.batch_shape(primitive, inputs), "int32"))
        results = [inputs[0].new_empty(shape, dtype=getattr(torch, t)) for shape, t in described]
        return results[0] if len(results) == 1 else tuple(results)

    def run(*arguments: Any) -> Any:
        primitive, inputs = split(arguments)
        results = allocate(*arguments)
        out = _as_tuple(results)[: len(output_names)]
        statuses = results[-1] if info else None
        primitive.variant(tuple(inputs), out, arguments[-1], statuses, None, False, None)
        return results

    def setup_context(ctx: Any, inputs: Sequence[Any], output: Any) -> None:
        _save(ctx, *split(inputs), _as_tuple(output))

    def backward(ctx: Any, *cotangents: Any) -> tuple[Any, ...]:
        return *_pull_back(ctx, ctx.needs_input_grad, cotangents), None, None

    def vmap(_info: Any, in_dims: Sequence[int | None], *arguments: Any) -> Any:
        return operator(*_mapped_axis_first(arguments[:-2], in_dims), *arguments[-2:]), 0

    parameters = "".join(f"Tensor input{i}, " for i in range(len(input_names)))
    returns = ", ".join(["Tensor"] * (len(output_names) + info))
    # A checked call waits for the GPU, so Inductor must leave it out of its CUDA graphs.
    tags = [torch.Tag.pt2_compliant_tag] + [torch.Tag.cudagraph_unsafe] * checked
    _LIBRARY.define(f"{name}({parameters}str options, int raising) -> ({returns})", tags=tags)
    _LIBRARY.impl(name, run, "CompositeExplicitAutograd")
    operator = getattr(torch.ops.shoal, name).default
    torch.library.register_fake(operator, allocate, lib=_LIBRARY)
    torch.library.register_autograd(operator, backward, setup_context=setup_context, lib=_LIBRARY)
    torch.library.register_vmap(operator, vmap, lib=_LIBRARY)
    return operator
