"""Stable sorts along an axis, of integers or floating-point numbers.

The two zeros tie, and NaN comes last in either direction, as in NumPy. `out` and `stream` are as
in `shoal._linalg`. No sort waits for a GPU.
"""

import operator
from typing import Any, NamedTuple, SupportsIndex

from numpy.lib.array_utils import normalize_axis_index

from shoal import _core
from shoal._batch import Batch
from shoal._linalg import Array
from shoal._primitive import compiled_as

_KINDS = (None, "quicksort", "mergesort", "heapsort", "stable")


class SortByKeyResult(NamedTuple):
    """Sorted keys, and the values that followed them."""

    keys: Array
    values: Array


def sort(
    a: Array,
    axis: SupportsIndex | None = -1,
    kind: str | None = None,
    order: None = None,
    *,
    stable: bool | None = None,  # noqa: ARG001
    descending: bool | None = None,
    out: Array | None = None,
    stream: object = None,
) -> Array:
    """Return `a` sorted along `axis`, or flattened and sorted if that is None.

    `out=a` sorts in place. The result is stable whatever `kind` and `stable` say.
    """
    _check_numpys_keywords("sort", kind, order)
    return _sort("sort", (a,), axis, descending, out, stream)


def argsort(
    a: Array,
    axis: SupportsIndex | None = -1,
    kind: str | None = None,
    order: None = None,
    *,
    stable: bool | None = None,  # noqa: ARG001
    descending: bool | None = None,
    out: Array | None = None,
    stream: object = None,
) -> Array:
    """Return the int64 indices along `axis` that would sort `a`. Those of ties ascend."""
    _check_numpys_keywords("argsort", kind, order)
    return _sort("argsort", (a,), axis, descending, out, stream)


def sort_by_key(
    keys: Array,
    values: Array,
    axis: SupportsIndex | None = -1,
    *,
    descending: bool | None = None,
    out: tuple[Array | None, Array | None] | None = None,
    stream: object = None,
) -> SortByKeyResult:
    """Return `keys` sorted along `axis`, and `values`, of the same shape, moved in the same way.

    `out=(keys, values)` sorts both in place.
    """
    return SortByKeyResult(*_sort("sort_by_key", (keys, values), axis, descending, out, stream))


def _check_numpys_keywords(function: str, kind: object, order: object) -> None:
    if kind not in _KINDS:
        raise ValueError(f"shoal.{function}: kind must be one of {_KINDS}, but is {kind!r}")
    if order is not None:
        raise ValueError(f"shoal.{function}: order must be None. For records, argsort one field.")


def _sort(
    function: str,
    inputs: tuple[Array, ...],
    axis: SupportsIndex | None,
    descending: bool | None,
    out: Any,
    stream: object,
) -> Any:
    axis = None if axis is None else operator.index(axis)
    keys = inputs[0]
    if type(keys) is list:
        keys = Batch._from_sequence(keys, written=False) or keys
    if not isinstance(keys, Batch):
        return sort_arrays(function, inputs, axis, bool(descending), out, stream)

    if out is not None:
        raise TypeError(f"shoal.{function}: out cannot be given for a Batch. Sort its entries.")
    if axis is None or not (axis := normalize_axis_index(axis, keys[0].ndim + 1)):
        raise ValueError(f"shoal.{function}: a Batch is sorted along an axis of its entries")
    if [len(x) for x in inputs] != [len(keys)] * len(inputs):
        raise ValueError(f"shoal.{function}: values needs an entry for each of {len(keys)} keys")
    results = [
        _sort(function, entries, axis - 1, descending, None, stream)
        for entries in zip(keys, *inputs[1:], strict=True)
    ]
    return Batch(results) if len(inputs) == 1 else map(Batch, zip(*results, strict=True))


def _sort_to_compile(*arguments: Any) -> Any:
    from shoal._frameworks import torch_compile

    return torch_compile.sort(*arguments)


@compiled_as(_sort_to_compile)
def sort_arrays(
    function: str,
    inputs: tuple[Array, ...],
    axis: int | None,
    descending: bool,
    out: Any,
    stream: object,
) -> Any:
    """Do the sort that has this name, on anything but a `Batch`."""
    result = _core.sort(inputs, function == "argsort", axis, descending, out, stream)
    if result is not NotImplemented:
        return result
    from shoal._frameworks import framework_of

    return framework_of(*inputs).sort(function, inputs, axis, descending, out, stream)
