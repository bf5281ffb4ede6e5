"""NumPy's functions of each entry, as a table of what the headers call them."""

import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from shoal._fuse import graph
from shoal._fuse.form import Kind
from shoal._fuse.graph import Node, Precedence
from shoal._fuse.trace import refuse
from shoal._fuse.traced import Traced, handles, lift

_LONGEST_PRODUCT = 64
"""Whole powers up to this are multiplied out."""


@dataclass(frozen=True)
class Entrywise:
    code: str

    function: str | Callable[..., Any]
    """Its name in every array library, or a function of an `Evaluator` and arrays."""

    takes: Kind = Kind.REAL
    """The widest kind. A function of masks tests its operands, and any other widens them."""

    gives: Kind | None = None
    """None for the widest of its operands' kinds."""

    precedence: Precedence = Precedence.CALL

    def __call__(self, *values: object) -> Traced:
        nodes, ndim = broadcast([lift(x) for x in values])
        if self.takes == Kind.MASK:
            nodes = [graph.convert(x, Kind.MASK) for x in nodes]
        else:
            nodes = [graph.widen(x) for x in nodes]
        kind = max(x.form.kind for x in nodes)
        if kind > self.takes:
            shown = self.code.format("x", "y")
            refuse(f"{shown} takes real numbers. Use .real, .imag, abs() or np.exp.")
        kind = kind if self.gives is None else self.gives
        return Traced(
            graph.entrywise(self.code, self._evaluate, kind, nodes, self.precedence), ndim
        )

    def _evaluate(self, on: Any, *arrays: Any) -> Any:
        if isinstance(self.function, str):
            return on.function(self.function)(*arrays)
        return self.function(on, *arrays)


def broadcast(values: Sequence[Traced]) -> tuple[list[Node], int]:
    """Return matrices that broadcast as the values do, and the number of axes that results."""
    try:
        ndim = len(np.broadcast_shapes(*(x.shape for x in values)))
    except ValueError:
        shapes = " and ".join(str(x.shape) for x in values)
        refuse(
            f"shapes {shapes} do not broadcast. For a matrix product write @, and to scale rows "
            "by a vector, v[:, None].",
            ValueError,
        )
    return [graph.transpose(x.node) if x.ndim == 1 < ndim else x.node for x in values], ndim


def _infix(sign: str, function: Callable[..., Any], *facts: Any) -> Entrywise:
    return Entrywise(f"{{0}} {sign} {{1}}", lambda _on, x, y: function(x, y), *facts)


def _cube_root(on: Any, x: Any) -> Any:
    return on.xp.sign(x) * abs(x) ** (1 / 3)


def _sign(on: Any, x: Any) -> Any:
    return on.xp.where(on.xp.isnan(x), x, on.function("sign")(x))  # PyTorch would give 0


def _floor_divide(on: Any, x: Any, y: Any) -> Any:
    """Go by the remainder, as NumPy does. CuPy's own rounds the quotient first."""
    rest = on.function("remainder")(x, y)
    return on.xp.where(on.xp.isnan(rest), x / y + x * 0, on.xp.round((x - rest) / y))


_ORDER = Kind.REAL, Kind.MASK, Precedence.COMPARISON
_EQUALITY = Kind.COMPLEX, Kind.MASK, Precedence.COMPARISON
_LOGIC = Kind.MASK, Kind.MASK, Precedence.LOGIC

_OF_ONE_REAL = (
    *("exp2", "expm1", "log2", "log10", "log1p", "floor", "ceil", "trunc", "rint"),
    *("sin", "cos", "tan", "sinh", "cosh", "tanh"),
    *("arcsin", "arccos", "arctan", "arcsinh", "arccosh", "arctanh"),
)
_OF_TWO_REALS = "arctan2", "hypot", "copysign", "fmod", "minimum", "maximum"

_UFUNCS = {
    **{x: Entrywise(f"{x.replace('arc', 'a')}({{0}})", x) for x in _OF_ONE_REAL},
    **{x: Entrywise(f"{x.replace('arc', 'a')}({{0}}, {{1}})", x) for x in _OF_TWO_REALS},
    **{x: Entrywise(f"{x}({{0}})", x, Kind.COMPLEX) for x in ("sqrt", "exp", "log")},
    **{
        x: Entrywise(f"{x}({{0}})", x, Kind.COMPLEX, Kind.MASK)
        for x in ("isnan", "isinf", "isfinite")
    },
    "subtract": _infix("-", operator.sub, Kind.COMPLEX, None, Precedence.SUM),
    "divide": _infix("/", operator.truediv, Kind.COMPLEX, None, Precedence.PRODUCT),
    "negative": Entrywise("-{0}", "negative", Kind.COMPLEX, None, Precedence.SIGN),
    "remainder": Entrywise("mod({0}, {1})", "remainder"),
    "floor_divide": Entrywise("floor_divide({0}, {1})", _floor_divide),
    "absolute": Entrywise("abs({0})", "abs", Kind.COMPLEX, Kind.REAL),
    "fabs": Entrywise("abs({0})", "abs"),
    "sign": Entrywise("sign({0})", _sign, Kind.COMPLEX),
    "cbrt": Entrywise("cbrt({0})", _cube_root),
    "less": _infix("<", operator.lt, *_ORDER),
    "less_equal": _infix("<=", operator.le, *_ORDER),
    "greater": _infix(">", operator.gt, *_ORDER),
    "greater_equal": _infix(">=", operator.ge, *_ORDER),
    "equal": _infix("==", operator.eq, *_EQUALITY),
    "not_equal": _infix("!=", operator.ne, *_EQUALITY),
    "logical_and": _infix("&&", operator.and_, *_LOGIC),
    "logical_or": _infix("||", operator.or_, *_LOGIC),
    "logical_xor": _infix("!=", operator.xor, Kind.MASK, Kind.MASK, Precedence.COMPARISON),
    "logical_not": Entrywise("!{0}", "logical_not", Kind.MASK, Kind.MASK, Precedence.SIGN),
}
Traced.handlers.update({getattr(np, name): row for name, row in _UFUNCS.items()})

_ADD = _infix("+", operator.add, Kind.COMPLEX, None, Precedence.SUM)
_SCALE = _infix("*", operator.mul, Kind.COMPLEX, None, Precedence.PRODUCT)
_MULTIPLY = Entrywise("multiply({0}, {1})", "multiply", Kind.COMPLEX)
_POWER = Entrywise("pow({0}, {1})", lambda _on, x, y: x**y)
_OF_COMPLEX = {
    np.conjugate: Entrywise("conj({0})", "conj", Kind.COMPLEX),
    np.real: Entrywise("real({0})", "real", Kind.COMPLEX, Kind.REAL),
    np.imag: Entrywise("imag({0})", "imag", Kind.COMPLEX, Kind.REAL),
}


@handles(np.add)
def _add(x: object, y: object) -> Traced:
    a, b = lift(x), lift(y)
    return (_UFUNCS["logical_or"] if a.kind == b.kind == Kind.MASK else _ADD)(a, b)


@handles(np.multiply)
def _multiply(x: object, y: object) -> Traced:
    a, b = lift(x), lift(y)
    if a.kind == b.kind == Kind.MASK:
        return _UFUNCS["logical_and"](a, b)
    return (_SCALE if 1 in (a.size, b.size) else _MULTIPLY)(a, b)


@handles(np.power, np.float_power)
def _power(base: object, exponent: object) -> Any:
    x, y = lift(base), lift(exponent)
    p = y.node.number if y.ndim == 0 else None
    if p == 0.5:
        return np.sqrt(x)
    if p is None or not p.is_integer() or abs(p) > _LONGEST_PRODUCT:
        return np.exp(y * np.log(x + 0j)) if Kind.COMPLEX in (x.kind, y.kind) else _POWER(x, y)
    if p == 0:
        return lift(np.ones(x.shape))
    whole = by_squaring(np.multiply, x, abs(int(p)))
    return whole if p > 0 else 1 / whole


def by_squaring(times: Callable[[Any, Any], Any], x: Any, count: int) -> Any:
    if count == 1:
        return x
    half = by_squaring(times, x, count // 2)
    return times(times(half, half), x) if count % 2 else times(half, half)


@handles(np.where)
def _where(condition: object, x: object, y: object) -> Traced:
    (mask, *choices), ndim = broadcast([lift(condition), lift(x), lift(y)])
    kind = max(choice.form.kind for choice in choices)

    def evaluate(on: Any, chosen: Any, *arrays: Any) -> Any:
        return on.xp.where(chosen, *(on.array(array, kind) for array in arrays))

    operands = [graph.convert(mask, Kind.MASK), *choices]
    return Traced(graph.entrywise("select({0}, {1}, {2})", evaluate, kind, operands), ndim)


@handles(np.clip)
def _clip(a: Any, a_min: Any = None, a_max: Any = None, *, min: Any = None, max: Any = None) -> Any:  # noqa: A002
    for bound, limit in (
        (a_min, np.maximum),
        (min, np.maximum),
        (a_max, np.minimum),
        (max, np.minimum),
    ):
        a = a if bound is None else limit(a, bound)
    return a


@handles(np.round)
def _round(a: Any, decimals: int = 0) -> Any:
    return np.rint(a * 10.0**decimals) / 10.0**decimals if decimals else np.rint(a)


def _bitwise(logical: np.ufunc) -> Callable[..., Any]:
    def handler(*values: object) -> Any:
        if any(lift(x).kind != Kind.MASK for x in values):
            refuse("&, |, ^ and ~ take conditions. Put each in brackets, as in (x > 0) & (x < 1).")
        return logical(*values)

    return handler


def _if_complex(function: object, otherwise: Callable[[Traced], object]) -> Callable[..., Any]:
    return lambda z: _OF_COMPLEX[function](z) if z.kind == Kind.COMPLEX else lift(otherwise(z))


Traced.handlers |= {
    np.bitwise_and: _bitwise(np.logical_and),
    np.bitwise_or: _bitwise(np.logical_or),
    np.bitwise_xor: _bitwise(np.logical_xor),
    np.invert: _bitwise(np.logical_not),
    np.conjugate: _if_complex(np.conjugate, Traced.copy),
    np.real: _if_complex(np.real, Traced.copy),
    np.imag: _if_complex(np.imag, lambda x: np.zeros(x.shape)),
    np.positive: Traced.copy,
    np.square: lambda x: x * x,
    np.reciprocal: lambda x: 1 / x,
    np.angle: lambda z: np.arctan2(z.imag, z.real),
    np.deg2rad: lambda x: x * (np.pi / 180),
    np.rad2deg: lambda x: x * (180 / np.pi),
}
