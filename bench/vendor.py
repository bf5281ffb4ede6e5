"""What the peers in NVIDIA's libraries share: they are called directly, through ctypes."""

import ctypes
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import cupy
from cuda import pathfinder

LETTERS = {"float32": "S", "float64": "D", "complex64": "C", "complex128": "Z"}


class Peer(NamedTuple):
    run: Callable[[], object]
    prepare: Callable[[], object] = lambda: None
    """Restores what `run` overwrites. It is not timed."""
    matrices: int | None = None
    """How many it does, if not the whole batch."""


@cache
def library(name: str) -> ctypes.CDLL:
    return ctypes.CDLL(pathfinder.load_nvidia_dynamic_lib(name).abs_path)


def call(name: str, routine: str, *arguments: Any) -> int:
    """Call a routine of "cublas" or "cusolver" with CuPy's handle, and return its status."""
    handle = ctypes.c_void_p(getattr(cupy.cuda.device, f"get_{name}_handle")())
    values = [ctypes.c_void_p(x.data.ptr) if isinstance(x, cupy.ndarray) else x for x in arguments]
    return int(getattr(library(name), name + routine)(handle, *values))


def pointers(array: Any) -> Any:
    return cupy.arange(len(array), dtype="int64") * array.strides[0] + array.data.ptr
