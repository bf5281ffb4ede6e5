"""The one way from a public function to its kernel.

The extension module runs a call on plain arrays. It declines one on arrays that are traced, need a
gradient or are lazy, which then goes to `shoal._frameworks`.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, TypeAlias, TypeVar

from shoal import _core

Caller: TypeAlias = Callable[[tuple[Any, ...], Any, int, Any, Any, bool, object], Any]
"""Takes the inputs, `out`, the failures to raise, `info`, `axes`, `vector` and `stream`."""

Function = TypeVar("Function", bound=Callable[..., Any])


@dataclass(frozen=True)
class Primitive:
    """The kernel that `_core.<name>_variant(*options)` chooses."""

    name: str
    options: tuple[Any, ...] = ()

    @cached_property
    def variant(self) -> _core.Variant:
        made: _core.Variant = getattr(_core, f"{self.name}_variant")(*self.options)
        return made


def compiled_as(stand_in: Callable[..., Any]) -> Callable[[Function], Function]:
    """Have `torch.compile`, which cannot see into the extension module, trace another function.

    PyTorch marks its own compiled functions so. Unlike its public ways, this needs no import of
    PyTorch, and costs other callers nothing.
    """

    def mark(function: Function) -> Function:
        vars(function)["_torchdynamo_inline"] = stand_in
        return function

    return mark


def _caller_to_compile(name: str, *options: Any) -> Caller:
    def call(*arguments: Any) -> Any:
        from shoal._frameworks import torch_compile

        return torch_compile.call(name, options, *arguments)

    return call


@lru_cache(maxsize=256, typed=True)
def _make_caller(name: str, *options: Any) -> Caller:
    primitive = Primitive(name, options)
    variant, try_call = primitive.variant, _core.try_call

    @compiled_as(_caller_to_compile(name, *options))
    def call(
        inputs: tuple[Any, ...],
        out: Any,
        raising: int,
        info: Any,
        axes: Any,
        vector: bool,
        stream: object,
    ) -> Any:
        result = try_call(variant, inputs, out, raising, info, axes, vector, stream)
        if result is not NotImplemented:
            return result
        from shoal._frameworks import framework_of

        framework = framework_of(*inputs)
        return framework.call(primitive, inputs, out, raising, info, axes, vector, stream)

    return call


@compiled_as(_caller_to_compile)
def caller(name: str, *options: Any) -> Caller:
    """Return the function that runs `Primitive(name, options)` on anyone's arrays."""
    return _make_caller(name, *options)
