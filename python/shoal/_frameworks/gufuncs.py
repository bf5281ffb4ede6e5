"""Turns a call of a user's gufunc or fused function into a step."""

import re
from collections.abc import Sequence
from functools import partial
from typing import Any
from weakref import WeakKeyDictionary

from shoal import _core
from shoal._frameworks import framework_of
from shoal._frameworks.framework import find_places
from shoal._frameworks.steps import Custom
from shoal._fuse.batched import Gufunc, Numbers, Value, with_numbers
from shoal._libraries import numpy_dtype

_NAMES: dict[_core.Gufunc, str] = {}
"""Kernels live for good, and frameworks tell them apart by name."""

_USED: WeakKeyDictionary[Gufunc, dict[tuple[Numbers, tuple[Value, ...]], _core.Gufunc]] = (
    WeakKeyDictionary()
)
_CHANGES: WeakKeyDictionary[Gufunc, int] = WeakKeyDictionary()


def call(
    gufunc: Gufunc,
    numbers: Numbers,
    parts: Sequence[float],
    arrays: Sequence[Any],
    out: Any,
    raising: int,
    info: Any,
    axes: Any,
    stream: object,
) -> Any:
    """Do what the extension module does for plain arrays. `parts` has the `numbers`' values."""
    framework, unbound = framework_of(*arrays), gufunc._entries[numbers].variant()
    arrays = framework.adopt(unbound.function, arrays)
    places = find_places(unbound, arrays, axes, False)
    values = tuple(map(_one_matrix, arrays, places))
    kernel = gufunc._find_kernel(numbers, values)
    _USED.setdefault(gufunc, {}).setdefault((numbers, values), kernel)
    name = re.sub(r"\W+", "_", f"{unbound.function}_{len(_NAMES)}", flags=re.ASCII)
    step = Custom(
        _NAMES.setdefault(kernel, name),
        tuple(parts),
        kernel=kernel,
        on_chunks=partial(_on_chunks, gufunc, numbers, tuple(parts)),
        unfused=gufunc._unfused_as_now(numbers, values),
    )
    return framework.call(step, arrays, out, raising, info, axes, False, stream)


def count_changes(gufunc: Gufunc) -> int:
    """Return how often what the function reads has changed a kernel that a framework was given."""
    gufunc._forget_if_stale()
    used = _USED.get(gufunc, {})
    if any(gufunc._find_kernel(*key) is not kernel for key, kernel in used.items()):
        used.clear()
        _CHANGES[gufunc] = _CHANGES.get(gufunc, 0) + 1
    return _CHANGES.get(gufunc, 0)


def _one_matrix(array: Any, place: Sequence[Any]) -> Value:
    rows, cols, *_ = *(int(array.shape[axis]) for axis in place), 1, 1
    return rows, cols, numpy_dtype(array.dtype).newbyteorder("=")


def _on_chunks(
    gufunc: Gufunc, numbers: Numbers, parts: Sequence[float], check: bool, *chunks: Any
) -> Any:
    return gufunc(*with_numbers(numbers, parts, chunks), check=check)
