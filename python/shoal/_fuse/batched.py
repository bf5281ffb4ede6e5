"""Calls a user's function of one matrix on a batch, through the built-in operations' drivers."""

import itertools
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any, TypeAlias
from weakref import WeakValueDictionary

import numpy as np

from shoal import _core
from shoal._fuse import cpu
from shoal._fuse.body import Body
from shoal._fuse.form import DType, Form, Kind
from shoal._fuse.signature import Binding, Signature
from shoal._linalg import Array, Axes, raising_mask
from shoal._primitive import compiled_as

Numbers: TypeAlias = tuple[tuple[int, Kind], ...]
"""The positions and kinds of the arguments that are Python numbers, and so are passed by value."""

Value: TypeAlias = tuple[int, int, DType]

NUMBER = (int, float, complex, np.number)

_EXAMPLE_EXTENT = 3

_KERNELS: dict[tuple[str, str], _core.Gufunc] = {}
"""By all that defines them. The drivers need each to live for good."""

LIVING: "WeakValueDictionary[str, Gufunc]" = WeakValueDictionary()
"""By a key that can stand for each in a compiled graph."""

_SERIALS = itertools.count()


class Host:
    """How a body runs on the CPU. The extension module calls it."""

    def __init__(self, function: str) -> None:
        self._function = function

    def build(self, source: str) -> int:
        return cpu.build(self._function, source)


class Gufunc(ABC):
    """A function of one matrix that broadcasts over batches, as `gufunc` and `fuse` return."""

    __module__ = "shoal"

    def __init__(self, signature: Signature) -> None:
        self._signature = signature
        self._scalars = [
            i for i, x in enumerate(signature.inputs) if not x.extents and x.role != "int"
        ]
        self._entries: dict[Numbers, _core.OpenGufunc] = {}
        self._kernels: dict[tuple[Numbers, tuple[Value, ...]], tuple[_core.Gufunc, Body]] = {}
        self._latest: Body | None = None
        self._key = f"gufunc{next(_SERIALS)}"
        LIVING[self._key] = self

    @property
    def signature(self) -> str:
        """The signature, with a name for each operand."""
        return str(self._signature)

    @property
    def source(self) -> str:
        """The C++ of the latest call; or before any, for float64 with every named extent 3."""
        return (self._latest or self._write(self._example())).function

    def __call__(
        self,
        *arguments: Array,
        out: Array | tuple[Array | None, ...] | None = None,
        check: bool = True,
        info: Array | None = None,
        axes: Axes = None,
        stream: object = None,
    ) -> Any:
        """Run on batches, whose axes broadcast. The keywords are those of `shoal.inv`."""
        return run(self, arguments, out, check, info, axes, stream)

    def __repr__(self) -> str:
        return f"<shoal.{self._signature.function}: {self.signature}>"

    @abstractmethod
    def _write(self, binding: Binding) -> Body: ...

    def _forget_if_stale(self) -> None:  # noqa: B027
        """Drop the kernels, if anything that they were written from has changed."""

    def _unfused_as_now(
        self,
        numbers: Numbers,  # noqa: ARG002
        arrays: Iterable[Value],  # noqa: ARG002
    ) -> Callable[..., Any] | None:
        """Return a differentiable form, which takes the numbers' parts and then the arrays."""
        return None

    def _host_of(self, body: Body, numbers: Numbers) -> Host:  # noqa: ARG002
        return Host(self._signature.function)

    def _numbers_among(self, arguments: Sequence[object]) -> Numbers:
        if len(arguments) != len(self._signature.inputs):
            names = ", ".join(x.name for x in self._signature.inputs)
            raise TypeError(
                f"shoal.{self._signature.function}: takes ({names}), but got {len(arguments)} "
                f"argument{'' if len(arguments) == 1 else 's'}"
            )
        numbers = tuple(
            (i, Kind.COMPLEX if isinstance(x, complex | np.complexfloating) else Kind.REAL)
            for i in self._scalars
            if isinstance(x := arguments[i], NUMBER)
        )
        return numbers if len(numbers) < len(arguments) else ()  # a batch needs an array

    @staticmethod
    def _axes_without(numbers: Numbers, axes: Axes) -> Axes:
        if not isinstance(axes, list | tuple) or all(isinstance(x, NUMBER) for x in axes):
            return axes
        kept = (x for i, x in enumerate(axes) if i not in dict(numbers))
        return [(x,) if isinstance(x, int) else x for x in kept]

    def _add_entry(self, numbers: Numbers) -> _core.OpenGufunc:
        function = self._signature.function
        if sum(2 if kind == Kind.COMPLEX else 1 for _, kind in numbers) > _core.MOST_NUMBERS:
            raise TypeError(
                f"shoal.{function}: at most {_core.MOST_NUMBERS} arguments can be Python numbers, "
                "of which a complex one counts twice. Pass the others as arrays."
            )
        entry = _core.OpenGufunc(function, str(self._signature.without(dict(numbers))))
        return self._entries.setdefault(numbers, entry)

    def _find_kernel(self, numbers: Numbers, arrays: tuple[Value, ...]) -> _core.Gufunc:
        kernels = self._kernels
        if (found := kernels.get((numbers, arrays))) is None:
            body = self._write(self._bind(numbers, arrays))
            found = kernels[numbers, arrays] = self._make_kernel(body, numbers), body
        kernel, self._latest = found
        return kernel

    def _bind(self, numbers: Numbers, arrays: Iterable[Value]) -> Binding:
        values: list[tuple[int, int, DType | Kind]] = list(arrays)
        for position, kind in numbers:
            values.insert(position, (1, 1, kind))
        pairs = zip(self._signature.inputs, values, strict=True)
        shapes = [(rows, cols)[: len(x.extents)] for x, (rows, cols, _) in pairs]
        return self._signature.bind(shapes, [dtype for _, _, dtype in values])

    def _example(self) -> Binding:
        inputs = self._signature.inputs
        shapes = [
            tuple(int(n) if n.isdigit() else _EXAMPLE_EXTENT for n in x.extents) for x in inputs
        ]
        return self._signature.bind(
            shapes, [np.dtype(int if x.role == "int" else float) for x in inputs]
        )

    def _make_kernel(self, body: Body, numbers: Numbers) -> _core.Gufunc:
        by_value = dict(numbers)
        function, precision = self._signature.function, body.binding.precision
        signature, source = str(self._signature.without(by_value)), body.operation(by_value)
        key = f"{function} {signature} {precision} {[x.raising for x in body.steps]}", source
        if key in _KERNELS:
            return _KERNELS[key]

        def values(forms: Iterable[Form]) -> list[Value]:
            return [(x.rows, x.cols, x.kind.dtype(precision)) for x in forms]

        arrays = [x for i, x in enumerate(body.binding.inputs) if i not in by_value]
        operands = values([*arrays, *body.outputs])
        steps = [(x.operation, x.raising, values(x.exchanged), values(x.live)) for x in body.steps]
        host = self._host_of(body, numbers)
        kernel = _core.Gufunc(
            function, signature, operands, precision, source, steps, body.most_values, host
        )
        return _KERNELS.setdefault(key, kernel)


def with_numbers(numbers: Numbers, parts: Iterable[float], arrays: Iterable[Any]) -> list[Any]:
    """Put together the arguments that `run` took apart."""
    arguments, rest = list(arrays), iter(parts)
    for position, kind in numbers:
        real = next(rest)
        arguments.insert(position, complex(real, next(rest)) if kind == Kind.COMPLEX else real)
    return arguments


def _run_to_compile(gufunc: Gufunc, *rest: Any) -> Any:
    from shoal._frameworks import torch_compile

    return torch_compile.gufunc(gufunc._key, *rest)


@compiled_as(_run_to_compile)
def run(
    gufunc: Gufunc,
    arguments: tuple[Any, ...],
    out: Any,
    check: bool,
    info: Any,
    axes: Axes,
    stream: object,
) -> Any:
    gufunc._forget_if_stale()
    numbers = gufunc._numbers_among(arguments)
    parts: list[float] = []
    if numbers:
        axes = gufunc._axes_without(numbers, axes)
        for position, kind in numbers:
            z = complex(arguments[position])
            parts += (z.real, z.imag) if kind == Kind.COMPLEX else (z.real,)
        positions = dict(numbers)
        arguments = tuple(x for i, x in enumerate(arguments) if i not in positions)
    entry = gufunc._entries.get(numbers) or gufunc._add_entry(numbers)
    find = partial(gufunc._find_kernel, numbers)
    raising = raising_mask(check)
    result = entry(find, arguments, parts, out, raising, info, axes, stream)
    if result is not NotImplemented:
        return result
    from shoal._frameworks import gufuncs

    return gufuncs.call(gufunc, numbers, parts, arguments, out, raising, info, axes, stream)
