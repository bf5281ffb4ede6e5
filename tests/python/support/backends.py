"""The two places where shoal computes, behind `put` and `get`.

Tests build inputs and check results in NumPy. Both transfers are plain copies of bytes, so CuPy
compiles no kernel for them.
"""

import ctypes
from contextlib import nullcontext

import numpy as np
import pytest

from support.machine import need


def bytes_under(array):
    """Return a copy of the memory that `array` spans, aligned alike, and its offset in that."""
    low, high = np.lib.array_utils.byte_bounds(array)
    padding = low % 16
    memory = np.zeros(padding + high - low, np.uint8)
    ctypes.memmove(memory.ctypes.data + padding, low, high - low)
    return memory, padding + array.ctypes.data - low


class Host:
    on_gpu = False

    def put(self, array):
        """Copy a NumPy array, with its strides and alignment."""
        if array.size == 0:
            return np.empty(array.shape, array.dtype)
        return np.ndarray(array.shape, array.dtype, *bytes_under(array), array.strides)

    def get(self, array):
        assert isinstance(array, np.ndarray | np.generic)
        return np.array(array)

    def own_stream(self):
        return nullcontext()


class Gpu:
    on_gpu = True

    def __init__(self):
        self.cupy = need("cupy", for_gpu=True)

    def put(self, array):
        if array.size == 0:
            return self.cupy.empty(array.shape, array.dtype)
        memory, offset = bytes_under(array)
        copy = self.cupy.empty(memory.shape, np.uint8)
        copy.set(memory)
        self.cupy.cuda.get_current_stream().synchronize()
        return self.cupy.ndarray(array.shape, array.dtype, copy.data + offset, array.strides)

    def get(self, array):
        assert isinstance(array, self.cupy.ndarray)
        if array.size == 0:
            return np.empty(array.shape, array.dtype)
        ends = [(n - 1) * step for n, step in zip(array.shape, array.strides, strict=True)]
        low = sum(end for end in ends if end < 0)
        high = sum(end for end in ends if end > 0) + array.itemsize
        memory = self.cupy.ndarray((high - low,), np.uint8, array.data + low).get()
        return np.ndarray(array.shape, array.dtype, memory, -low, array.strides).copy()

    def own_stream(self):
        return self.cupy.cuda.Stream(non_blocking=True)


def with_sizes(host, gpu):
    """Parametrize `backend`, `dtype` and `n` by a list of (dtype, n) for each back end."""
    cases = [
        pytest.param(name, dtype, n, marks=marks, id=f"{name}-{dtype}-{n}")
        for name, marks, sizes in [("host", (), host), ("gpu", pytest.mark.gpu, gpu)]
        for dtype, n in sizes
    ]
    return pytest.mark.parametrize(("backend", "dtype", "n"), cases, indirect=["backend"])


DTYPES = ["float32", "float64", "complex64", "complex128"]

# Each size costs a compilation for each operation on a GPU, so most tests there reuse these four:
# a matrix for each thread, for part of a warp, for a block's registers and for its memory.
_ONE_PER_METHOD = [("float32", 3), ("float64", 9), ("complex64", 33), ("float32", 65)]
_SMALL = _ONE_PER_METHOD[:2]

each_method = with_sizes(
    host=[*_ONE_PER_METHOD, ("complex128", 4), ("float64", 8)], gpu=_ONE_PER_METHOD
)
each_small_method = with_sizes(host=[*_SMALL, ("complex64", 4), ("complex128", 13)], gpu=_SMALL)

_HOST_SIZES = [*range(1, 10), 12, 16, 17, 31, 32, 33, 48, 49, 64, 65, 100, 256]
_GPU_SIZES = {
    "float32": [1, 2, 3, 4, 5, 8, 9, 16, 32, 33, 64, 65, 256],
    "float64": [1, 2, 3, 4, 7, 8, 9, 16, 32, 33, 64, 65, 100, 256],
    "complex64": [1, 2, 4, 5, 8, 9, 24, 40, 41, 64, 65, 200],
    "complex128": [1, 3, 4, 5, 9, 16, 32, 40, 41, 48, 49, 65, 256],
}

each_size = with_sizes(
    host=[(dtype, n) for dtype in DTYPES for n in _HOST_SIZES],
    gpu=[(dtype, n) for dtype, sizes in _GPU_SIZES.items() for n in sizes],
)
