"""The graph that tracing builds. Each node is one call of the headers' functions, on matrices.

A node also knows how to compute itself from whole batches, of shape (..., rows, cols).
"""

import itertools
import math
import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shoal import _core
from shoal._fuse.form import Form, Kind
from shoal._products import matmul


class Precedence(IntEnum):
    LOGIC = 0
    COMPARISON = 1
    SUM = 2
    PRODUCT = 3
    SIGN = 4
    CALL = 5


@dataclass(frozen=True, eq=False)
class Node:
    form: Form

    code: str
    """C++, with {0} and so on for the arguments and {table} for the table."""

    arguments: tuple["Node", ...]

    evaluate: Callable[..., Any]
    """Takes an `Evaluator`, and an array for each argument."""

    precedence: Precedence = Precedence.CALL
    table: NDArray[Any] | None = None

    number: float | None = None
    """What a constant that is one real number is."""

    is_product: bool = False

    results: tuple[Form, ...] = ()
    """If there are several, the node stands for all, and `results_of` it gives one for each."""

    operation: _core.Operation | None = None

    raising: int = 0
    """The kinds of failure in that operation that a checked call raises."""

    serial: int = field(default_factory=itertools.count().__next__)


def input_node(form: Form, position: int) -> Node:
    return Node(form, f"input {position}", (), evaluate=NotImplemented)


def _result_of(several: Node, position: int) -> Node:
    form = several.results[position]
    return Node(form, f"result {position}", (several,), lambda _on, arrays: arrays[position])


def results_of(node: Node) -> list[Node]:
    return [_result_of(node, position) for position in range(len(node.results))] or [node]


def spell(number: float) -> str:
    if math.isfinite(number):
        return repr(float(number))
    return "not_a_number()" if math.isnan(number) else f"{'-' if number < 0 else ''}infinity()"


def constant(matrix: NDArray[Any]) -> Node:
    """Take a copy of a two-dimensional array."""
    if matrix.dtype.kind == "c":
        parts = constant(matrix.real), constant(matrix.imag)
        form, value = parts[0].form._replace(kind=Kind.COMPLEX), matrix.copy()
        return Node(form, "complex({0}, {1})", parts, lambda on, *_: on.array(value, Kind.COMPLEX))
    if matrix.dtype.kind == "b":
        return convert(constant(matrix.astype(float)), Kind.MASK)

    value = matrix.astype(float)
    form = Form.of(value.shape, Kind.REAL)

    def evaluate(on: Any) -> Any:
        return on.array(value, Kind.REAL)

    if form.size == 1:
        return Node(form, f"constant({spell(value.item())})", (), evaluate, number=value.item())
    for name, known in (("zeros", np.zeros(value.shape)), ("eye", np.eye(*value.shape))):
        if value.tobytes() == known.tobytes():
            return Node(form, f"{name}<{form.rows}, {form.cols}>()", (), evaluate)
    if not (is_finite := np.isfinite(value)).all():  # which a table in C++ must be
        numerators = np.where(is_finite, value, np.nan_to_num(value, posinf=1, neginf=-1))
        parts = constant(numerators), constant(is_finite.astype(float))
        return Node(form, "{0} / {1}", parts, lambda on, *_: evaluate(on), Precedence.PRODUCT)
    return Node(form, "constant({table})", (), evaluate, table=value)


def convert(a: Node, kind: Kind) -> Node:
    """Nothing complex can become real. A mask tests `a`, and an integer truncates it."""
    form = a.form._replace(kind=kind)
    if form == a.form:
        return a
    if kind == Kind.MASK:
        return Node(form, "{0} != 0", (a,), lambda _on, x: x != 0, Precedence.COMPARISON)
    return Node(form, f"{kind.name.lower()}({{0}})", (a,), lambda on, x: on.array(x, kind))


def widen(a: Node, least: Kind = Kind.REAL) -> Node:
    return convert(a, max(a.form.kind, least))


def entrywise(
    code: str,
    evaluate: Callable[..., Any],
    kind: Kind,
    operands: Sequence[Node],
    precedence: Precedence = Precedence.CALL,
) -> Node:
    """Apply a function to operands that broadcast, of which all but one may be plain numbers."""
    form = Form(max(x.form.rows for x in operands), max(x.form.cols for x in operands), kind)
    if any(x.number is None for x in operands):
        operands = [x if x.number is None else _literal(x, x.number) for x in operands]
    return Node(form, code, tuple(operands), evaluate, precedence)


def _literal(a: Node, number: float) -> Node:
    code = spell(number)
    precedence = Precedence.SIGN if code.startswith("-") else Precedence.CALL
    return Node(a.form, code, (), a.evaluate, precedence, number=number)


def product(a: Node, b: Node) -> Node:
    a, b = widen(a), widen(b)
    form = Form(a.form.rows, b.form.cols, max(a.form.kind, b.form.kind))
    multiply: Callable[[Any, Any], Any] = operator.mul if a.form.cols == 1 else matmul
    return Node(
        form,
        "{0} * {1}",
        (a, b),
        lambda _on, x, y: multiply(x, y),
        Precedence.PRODUCT,
        is_product=True,
    )


def transpose(a: Node) -> Node:
    if a.form.size == 1:
        return a
    if a.code == "transpose({0})":
        return a.arguments[0]
    form = Form(a.form.cols, a.form.rows, a.form.kind)
    return Node(form, "transpose({0})", (a,), lambda on, x: on.xp.swapaxes(x, -1, -2))


def take(a: Node, places: NDArray[np.intp]) -> Node:
    """Return the matrix of the entries that `places` numbers, by the simplest function that can."""
    rows, cols, kind = a.form
    places = places.copy()  # PyTorch cannot index by a reversed view
    m, n = places.shape
    form, every = Form(m, n, kind), np.arange(rows * cols).reshape(rows, cols)
    if np.array_equal(places, every):
        return a
    if np.array_equal(places, every.T):
        return transpose(a)
    if np.array_equal(places.ravel(), every.ravel()):
        return Node(form, f"reshape<{m}, {n}>({{0}})", (a,), lambda _on, x: _reshaped(x, m, n))

    i, j = divmod(int(places[0, 0]), cols)
    if np.array_equal(places, every[i : i + m, j : j + n]):
        code = f"block<{m}, {n}>({{0}}, {i}, {j})"
        return Node(form, code, (a,), lambda _on, x: x[..., i : i + m, j : j + n])

    def evaluate(_on: Any, x: Any) -> Any:
        return _reshaped(x, rows * cols)[..., places]

    if np.array_equal(places, every.diagonal()[:, None]):
        return Node(form, "diagonal({0})", (a,), evaluate)
    return Node(form, "take({0}, {table})", (a,), evaluate, table=places)


def _reshaped(x: Any, *shape: int) -> Any:
    return x.reshape((*x.shape[:-2], *shape))


def diag(v: Node) -> Node:
    n, _, kind = v.form

    def evaluate(on: Any, x: Any) -> Any:
        return on.xp.where(on.array(np.eye(n), Kind.MASK), x, on.array(0, kind))

    return Node(Form(n, n, kind), "diag({0})", (v,), evaluate)


def join(parts: Sequence[Node], axis: int) -> Node:
    """Put matrices one above another (0), or side by side (1)."""
    if len(parts) == 1:
        return parts[0]
    kind = max(x.form.kind for x in parts)
    sides = list(parts[0].form[:2])
    sides[axis] = sum(x.form[axis] for x in parts)
    code = f"{'vh'[axis]}stack({', '.join(f'{{{i}}}' for i in range(len(parts)))})"

    def evaluate(on: Any, *arrays: Any) -> Any:
        batch = np.broadcast_shapes(*(x.shape[:-2] for x in arrays))
        whole = [on.xp.broadcast_to(on.array(x, kind), (*batch, *x.shape[-2:])) for x in arrays]
        return on.xp.concatenate(whole, axis - 2)

    return Node(Form.of(tuple(sides), kind), code, tuple(parts), evaluate)


def fold(name: str, a: Node, kind: Kind, by_row: bool) -> Node:
    """Reduce a matrix, or each of its rows, by the function that has this name in NumPy too."""

    def evaluate(on: Any, x: Any) -> Any:
        rows = x if by_row else _reshaped(x, 1, a.form.size)
        return on.function(name)(rows, -1)[..., None]

    form = Form(a.form.rows if by_row else 1, 1, kind)
    return Node(form, f"{name}({{0}}{', by_row' if by_row else ''})", (a,), evaluate)
