"""What a framework records in its graph: a kernel, or several that have one derivative.

A step's operands are in *standard form*. They have the types that its kernel takes, equally many
batch axes, and then all the matrix axes of its signature.
"""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Any, TypeAlias

from shoal import _core
from shoal._libraries import Shape, dtype_name
from shoal._primitive import Primitive


@dataclass(frozen=True)
class Composite:
    """`function(a, e, *options)`, which is linear in `e`, and gives matrices of its shape and type.

    Frameworks do not differentiate the calls that it makes, but use the rule for its `name`.
    """

    name: str
    function: Callable[..., Any]
    options: tuple[Any, ...] = ()


@dataclass(frozen=True)
class Custom(Primitive):
    """A user's gufunc or fused function, as it was for one call. Its options are its numbers."""

    kernel: _core.Gufunc = field(kw_only=True, compare=False, repr=False)

    on_chunks: Callable[..., Any] = field(kw_only=True, compare=False, repr=False)
    """Takes `check` and then plain arrays, and can be pickled."""

    unfused: Callable[..., Any] | None = field(kw_only=True, compare=False, repr=False)
    """Takes the options and then the arrays."""

    @cached_property
    def variant(self) -> _core.Variant:
        return self.kernel.variant(self.options)


Step: TypeAlias = Primitive | Composite


def operand_names(step: Step) -> tuple[list[str], list[str]]:
    """Return the names of the inputs and of the outputs."""
    if isinstance(step, Composite):
        return ["a", "e"], ["out"]
    return list(step.variant.inputs), list(step.variant.outputs)


def describe_matrices(primitive: Primitive, inputs: Sequence[Any]) -> list[tuple[Shape, str]]:
    """Return the shape of one matrix of each operand, and the name of its type in the kernel.

    A symbolic size becomes a constant here, since each has a kernel of its own.
    """
    specs = [
        ([int(n) for n in x.shape[x.ndim - rank :]], dtype_name(x.dtype))
        for x, rank in zip(inputs, primitive.variant.inputs.values(), strict=True)
    ]
    return primitive.variant.describe(specs)


def broadcast_batches(inputs: Sequence[Any], first_rank: int) -> Shape:
    """Return the batch's shape, which may be symbolic, given the first input's matrix axes."""
    return tuple(
        next((x.shape[axis] for x in inputs if x.shape[axis] != 1), 1)
        for axis in range(inputs[0].ndim - first_rank)
    )


def batch_shape(step: Step, inputs: Sequence[Any]) -> Shape:
    rank = 2 if isinstance(step, Composite) else next(iter(step.variant.inputs.values()))
    return broadcast_batches(inputs, rank)


def describe_results(step: Step, inputs: Sequence[Any]) -> list[tuple[Shape, str]]:
    """Return the shape of each result, and the name of its type."""
    if isinstance(step, Composite):
        matrices = [(inputs[1].shape[-2:], dtype_name(inputs[1].dtype))]
    else:
        matrices = describe_matrices(step, inputs)[len(inputs) :]
    batch = batch_shape(step, inputs)
    return [((*batch, *shape), dtype) for shape, dtype in matrices]


def encode_options(primitive: Primitive) -> str:
    """Return its options as text, for a compiled program to carry."""
    return json.dumps(primitive.options, default=dtype_name)


@lru_cache(maxsize=256)
def with_options(primitive: Primitive, options: str) -> Primitive:
    """Return the primitive of the same name that has these encoded options."""
    return replace(primitive, options=tuple(json.loads(options)))
