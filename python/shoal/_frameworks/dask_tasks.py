"""Runs a function of batches as one Dask task for each chunk."""

import re
from collections.abc import Callable, Sequence
from typing import Any

import dask.array as da
import numpy as np

from shoal import _core
from shoal._errors import LinAlgError
from shoal._frameworks.steps import broadcast_batches
from shoal._libraries import Shape, numpy_dtype


def map_chunks(
    name: str,
    function: Callable[..., Any],
    inputs: Sequence[Any],
    ranks: Sequence[int],
    results: Sequence[tuple[Shape, Any]],
    may_raise: bool,
) -> Sequence[Any]:
    """Return lazy results, of which `results` describes one matrix each.

    The inputs have equally many batch axes, and then `ranks` matrix axes.
    """
    inputs = list(map(_whole_matrices, inputs, ranks))
    batch = broadcast_batches(inputs, ranks[0])
    indices = [_indices(inputs, batch, axis) for axis in range(len(batch))] if may_raise else []
    shapes = [x.shape[len(batch) :] for x in inputs] + [()] * len(indices)
    result_shapes = [shape for shape, _ in results]
    like = next((x._meta for x in inputs if not isinstance(x._meta, np.ndarray)), np.empty(0))
    metas = tuple(np.empty_like(like, numpy_dtype(dtype), shape=0) for _, dtype in results)
    mapped = da.apply_gufunc(
        _Task(name, function, len(inputs), batch),
        f"{_signature(shapes)}->{_signature(result_shapes)}",
        *inputs,
        *indices,
        output_sizes={f"n{extent}": extent for shape in result_shapes for extent in shape},
        meta=metas[0] if len(metas) == 1 else metas,
        allow_rechunk=True,
    )
    return mapped if isinstance(mapped, tuple) else (mapped,)


def _whole_matrices(array: Any, rank: int) -> Any:
    """If chunks cut through the last `rank` axes, join them, and cut the batch finer instead."""
    batch_rank = array.ndim - rank
    if all(count == 1 for count in array.numblocks[batch_rank:]):
        return array
    return array.rechunk(("auto",) * batch_rank + (-1,) * rank)


def _indices(inputs: Sequence[Any], batch: Shape, axis: int) -> Any:
    """Return an array that tells each task where its chunk is along an axis of the batch."""
    chunks = max((x.chunks[axis] for x in inputs if x.shape[axis] == batch[axis]), key=len)
    along = da.arange(batch[axis], chunks=(chunks,), like=np.empty(0))
    return along[(..., *[None] * (len(batch) - axis - 1))]


def _signature(shapes: Sequence[Shape]) -> str:
    return ",".join(f"({','.join(f'n{extent}' for extent in shape)})" for shape in shapes)


class _Task:
    """Takes a chunk of each input and, if it can raise, the chunk's indices along each axis."""

    def __init__(self, name: str, function: Callable[..., Any], inputs: int, batch: Shape) -> None:
        self.__name__ = name  # which Dask gives to the tasks
        self._function = function
        self._inputs = inputs
        self._batch = batch

    def __call__(self, *chunks: Any) -> Any:
        inputs, indices = chunks[: self._inputs], chunks[self._inputs :]
        before = _core.limit_own_threads(1)  # Dask already runs a task on each core
        try:
            return self._function(*inputs)
        except ValueError as error:  # of which NumPy's LinAlgError is one
            if not indices or " at index " not in str(error):
                raise
            raise self._relocate(error, [int(along.flat[0]) for along in indices]) from None
        finally:
            _core.limit_own_threads(before)

    def _relocate(self, error: ValueError, corner: Sequence[int]) -> ValueError:
        """Return the error with indices in the whole batch, and without the chunk's results."""

        def shifted(found: re.Match[str]) -> str:
            index = np.add([int(i) for i in re.findall(r"\d+", found[0])], corner)
            return f"index {tuple(index.tolist())}"

        message = re.sub(r"index \([\d, ]+\)", shifted, str(error))
        if not isinstance(error, LinAlgError):
            return ValueError(message)
        message = re.sub(r"of (\d+) matrices", r"of the \1 matrices in one chunk", message)
        flat = np.ravel_multi_index(tuple(np.add(error.indices, corner).T), self._batch)
        return LinAlgError(message, flat.tolist(), self._batch)
