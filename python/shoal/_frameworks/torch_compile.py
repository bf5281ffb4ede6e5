"""What `torch.compile` traces in place of calls into the extension module.

It puts each of these in its graph without looking inside, and later runs them on fake tensors,
which reach the operators by the same way as any tensor that is traced.
"""

from collections.abc import Callable
from typing import Any

import torch

from shoal import _primitive, _products, _sort
from shoal._frameworks import torch_guards
from shoal._fuse import batched


def _opaque(function: Callable[..., Any], arrays: Callable[..., Any]) -> Callable[..., Any]:
    def outside(*arguments: Any) -> Any:
        return function(*arguments)

    def inside(*arguments: Any) -> Any:
        return function(*arguments)

    outside, inside = torch.compiler.disable(outside), torch.compiler.allow_in_graph(inside)

    def choose(*arguments: Any) -> Any:
        # Arrays of other libraries break the graph, and so come back as what they are.
        are_tensors = all(
            isinstance(x, (torch.Tensor, int, float, complex)) for x in arrays(*arguments)
        )
        return (inside if are_tensors else outside)(*arguments)

    return choose


def _call(name: str, options: tuple[Any, ...], *arguments: Any) -> Any:
    constants = (_constant(option) for option in options)
    return _primitive.caller(name, *constants)(*arguments)


def _constant(option: Any) -> Any:
    for symbolic, plain in ((torch.SymFloat, float), (torch.SymInt, int), (torch.SymBool, bool)):
        if isinstance(option, symbolic):
            return plain(option)
    return option


call = _opaque(_call, lambda _name, _options, inputs, *_: inputs)
gemm = _opaque(
    lambda *arguments: _products.update(*map(_constant, arguments)), lambda a, b, c, *_: (a, b, c)
)
sort = _opaque(
    lambda *arguments: _sort.sort_arrays(*map(_constant, arguments)),
    lambda _function, inputs, *_: inputs,
)


def _run_gufunc(key: str, _changes: int, arguments: tuple[Any, ...], *keywords: Any) -> Any:
    return batched.run(batched.LIVING[key], tuple(map(_constant, arguments)), *keywords)


_gufunc = _opaque(_run_gufunc, lambda _key, _changes, arguments, *_: arguments)


def gufunc(key: str, *rest: Any) -> Any:
    return _gufunc(key, getattr(torch_guards, key), *rest)
