"""NumPy's functions that move entries about, or make arrays of the same shape."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from shoal._fuse import graph
from shoal._fuse.trace import refuse
from shoal._fuse.traced import Traced, handles, lift

_REARRANGEMENTS = (
    *(np.transpose, np.matrix_transpose, np.linalg.matrix_transpose, np.swapaxes, np.moveaxis),
    *(np.reshape, np.ravel, np.squeeze, np.expand_dims, np.atleast_1d, np.atleast_2d),
    *(np.flip, np.fliplr, np.flipud, np.roll, np.tile, np.repeat, np.broadcast_to, np.copy),
    *(np.take, np.delete, np.diagonal, np.linalg.diagonal),
)


def _rearrangement(function: Callable[..., Any]) -> Callable[..., Traced]:
    def handler(a: object, /, *arguments: Any, **keywords: Any) -> Traced:
        if any(isinstance(x, Traced) for x in (*arguments, *keywords.values())):
            refuse(f"only the first argument of np.{function.__name__} can be traced")
        return lift(a).rearranged(lambda places: function(places, *arguments, **keywords))

    return handler


def axis_of(axis: int, ndim: int) -> int:
    try:
        return normalize_axis_index(axis, ndim)
    except np.exceptions.AxisError:
        refuse(f"there is no axis {axis} in one matrix's value, which has {ndim}", ValueError)


def _parts(arrays: Sequence[Any]) -> list[Any]:
    """An empty array cannot be a value, but adds nothing to others."""
    return [lift(x) for x in arrays if np.size(x) > 0]


@handles(np.concatenate)
def _concatenate(arrays: Sequence[object], axis: int | None = 0) -> Traced:
    parts = [x.flatten() if axis is None else x for x in _parts(arrays)]
    axis = axis_of(axis or 0, parts[0].ndim)
    if len({(x.ndim, x.shape[:axis], x.shape[axis + 1 :]) for x in parts}) > 1:
        shapes = ", ".join(str(x.shape) for x in parts)
        refuse(f"shapes {shapes} cannot be joined on axis {axis}: others must match", ValueError)
    return Traced(graph.join([x.node for x in parts], axis), parts[0].ndim)


@handles(np.stack)
def _stack(arrays: Sequence[object], axis: int = 0) -> Traced:
    return _concatenate([np.expand_dims(lift(x), axis) for x in arrays], axis)


@handles(np.vstack)
def _vstack(arrays: Sequence[object]) -> Traced:
    return _concatenate([np.atleast_2d(x) for x in _parts(arrays)], 0)


@handles(np.hstack)
def _hstack(arrays: Sequence[object]) -> Traced:
    return _concatenate([np.atleast_1d(x) for x in _parts(arrays)], -1)


@handles(np.column_stack)
def _column_stack(arrays: Sequence[object]) -> Traced:
    return _concatenate([Traced(lift(x).node, 2) for x in arrays], 1)


@handles(np.block)
def _block(arrays: Any) -> Traced:
    if not isinstance(arrays, list):
        return lift(arrays)
    if not isinstance(arrays[0], list):
        is_flat = all(lift(x).ndim < 2 for x in arrays)
        return _hstack(arrays if is_flat else [np.atleast_2d(lift(x)) for x in arrays])
    return _vstack([_block(row) for row in arrays])


@handles(np.diag)
def _diag(v: Traced, k: int = 0) -> Any:
    if v.ndim != 1:
        return np.diagonal(v, k)
    if k != 0:
        padded = [v, np.zeros(k)] if k > 0 else [np.zeros(-k), v]
        return np.where(np.eye(len(v) + abs(k), k=k), _concatenate(padded)[:, None], 0)
    return Traced(graph.diag(v.node), 2)


Traced.handlers |= {function: _rearrangement(function) for function in _REARRANGEMENTS}
Traced.handlers |= {
    np.tril: lambda a, k=0: np.where(np.tri(a.shape[0], a.shape[-1], k, bool), a, 0),
    np.triu: lambda a, k=0: np.where(np.tri(a.shape[0], a.shape[-1], k - 1, bool), 0, a),
    np.zeros_like: lambda a, dtype=None: np.zeros(a.shape, dtype or a.dtype),
    np.ones_like: lambda a, dtype=None: np.ones(a.shape, dtype or a.dtype),
    np.full_like: lambda a, fill_value: np.broadcast_to(fill_value, a.shape),
    np.astype: Traced.astype,
    np.shape: lambda a: a.shape,
    np.ndim: lambda a: a.ndim,
    np.size: lambda a: a.size,
    np.iscomplexobj: lambda a: a.dtype.kind == "c",
}
