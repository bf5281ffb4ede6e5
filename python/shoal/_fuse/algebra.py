"""NumPy's reductions, products and linear algebra."""

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np

import shoal
from shoal._fuse import graph
from shoal._fuse.entrywise import by_squaring
from shoal._fuse.form import Kind
from shoal._fuse.shapes import axis_of
from shoal._fuse.trace import refuse
from shoal._fuse.traced import Traced, handles, lift

Axis: TypeAlias = int | tuple[int, ...] | None


def _axes(a: Traced, axis: Axis) -> set[int]:
    listed = range(a.ndim) if axis is None else np.atleast_1d(axis)
    return {axis_of(x, a.ndim) for x in listed}


def _reduce(name: str, a: Traced, kind: Kind, axis: Axis, keepdims: bool) -> Traced:
    """`name` is the headers' function, and `kind` that of its result."""
    axes = _axes(a, axis)
    node = graph.convert(a.node, kind) if kind == Kind.MASK else graph.widen(a.node)
    if len(axes) == a.ndim:
        result = Traced(graph.fold(name, node, kind, by_row=False), 0)
    elif axes:
        rows = node if axes == {1} else graph.transpose(node)
        result = Traced(graph.fold(name, rows, kind, by_row=True), 1)
    else:
        refuse("a reduction needs at least one axis", ValueError)
    kept = [1 if i in axes else side for i, side in enumerate(a.shape)]
    return result.reshape(kept) if keepdims else result


def _reduction(name: str, widest: Kind) -> Callable[..., Traced]:
    def handler(a: Traced, axis: Axis = None, *, keepdims: bool = False) -> Traced:
        if a.kind > widest > Kind.MASK:
            refuse("complex numbers have no order. Use .real or abs().")
        return _reduce(name, a, min(max(a.kind, Kind.REAL), widest), axis, keepdims)

    return handler


@handles(np.mean)
def _mean(a: Traced, axis: Axis = None, *, keepdims: bool = False) -> Any:
    return a.sum(axis, keepdims=keepdims) / math.prod(a.shape[i] for i in _axes(a, axis))


@handles(np.linalg.norm)
def _norm(x: Traced, ord: Any = None, axis: Axis = None, keepdims: bool = False) -> Any:  # noqa: A002
    of_vectors = len(_axes(x, axis)) == 1
    if ord is None or ord == (2 if of_vectors else "fro"):
        return _reduce("norm", x, Kind.REAL, axis, keepdims)
    if not of_vectors or ord not in (1, math.inf):
        refuse(
            f"this norm cannot be traced with ord={ord!r}. Write it with abs, sum and max, or "
            "with shoal.svdvals."
        )
    return _reduce("sum" if ord == 1 else "amax", abs(x), Kind.REAL, axis, keepdims)


@handles(np.matmul, np.linalg.matmul)
def matmul(x: object, y: object) -> Traced:
    a, b = lift(x), lift(y)
    if 0 in (a.ndim, b.ndim):
        refuse("@ takes vectors and matrices. To scale by a number, write *.", ValueError)
    if a.shape[-1] != b.shape[0]:
        refuse(
            f"cannot multiply {a.shape} @ {b.shape}, since {a.shape[-1]} is not {b.shape[0]}. "
            "Does one need .T?",
            ValueError,
        )
    left, right = (a.node, b.node) if a.ndim == 2 else (graph.transpose(b.node), a.node)
    return Traced(graph.product(left, right), a.ndim + b.ndim - 2)


@handles(np.dot)
def _dot(a: Any, b: Any) -> Any:
    return lift(a) * b if 0 in (np.ndim(a), np.ndim(b)) else matmul(a, b)


@handles(np.cross, np.linalg.cross)
def _cross(a: object, b: object) -> Any:
    u, v = lift(a), lift(b)
    if u.shape[-1:] != (3,) or v.shape[-1:] != (3,):
        refuse(f"np.cross takes vectors of 3 entries, but got {u.shape} and {v.shape}", ValueError)
    once, twice = [1, 2, 0], [2, 0, 1]
    return u[..., once] * v[..., twice] - u[..., twice] * v[..., once]


@handles(np.linalg.matrix_power)
def _matrix_power(a: Traced, n: int) -> Any:
    if n == 0:
        return np.eye(len(a))
    return by_squaring(matmul, a if n > 0 else np.linalg.inv(a), abs(n))


@handles(np.linalg.multi_dot)
def _multi_dot(arrays: Sequence[object]) -> object:
    return functools.reduce(matmul, arrays)


handles(np.sum)(_reduction("sum", Kind.COMPLEX))
handles(np.prod)(_reduction("prod", Kind.COMPLEX))
handles(np.min, np.amin)(_reduction("amin", Kind.REAL))
handles(np.max, np.amax)(_reduction("amax", Kind.REAL))
handles(np.any)(_reduction("any", Kind.MASK))
handles(np.all)(_reduction("all", Kind.MASK))
handles(np.trace, np.linalg.trace)(lambda a, offset=0: a.diagonal(offset).sum())
handles(np.outer, np.linalg.outer)(lambda a, b: np.reshape(a, (-1, 1)) @ np.reshape(b, (1, -1)))
handles(np.vecdot, np.linalg.vecdot)(lambda a, b: (np.conj(a) * b).sum(-1))
handles(np.vdot)(lambda a, b: matmul(np.conj(np.ravel(a)), np.ravel(b)))
handles(np.inner)(lambda a, b: _dot(a, lift(b).T))
handles(np.linalg.vector_norm)(lambda x, *, axis=None: _norm(x, None, axis))
handles(np.linalg.matrix_norm)(lambda x: _norm(x, "fro"))
if hasattr(np, "matvec"):  # since NumPy 2.2
    handles(np.matvec)(matmul)
    handles(np.vecmat)(lambda v, a: matmul(np.conj(v), a))

handles(np.sort)(shoal.sort)
handles(np.argsort)(shoal.argsort)
for _name in {*np.linalg.__all__} & {*shoal.__all__} - {"LinAlgError", "matmul"}:
    handles(getattr(np.linalg, _name))(getattr(shoal, _name))
