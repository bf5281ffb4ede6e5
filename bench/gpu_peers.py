"""The GPU's peers, each at its best: cuBLAS gets its pointer tables and outputs beforehand."""

import ctypes
import os
from collections.abc import Callable, Iterable
from functools import cache
from importlib import import_module
from typing import Any, NamedTuple

import cupy
from cuda import pathfinder

from bench.cells import Cell


class Peer(NamedTuple):
    run: Callable[[], object]
    prepare: Callable[[], object] = lambda: None
    """Restores what `run` overwrites. It is not timed."""


@cache
def _cublas_library() -> ctypes.CDLL:
    return ctypes.CDLL(pathfinder.load_nvidia_dynamic_lib("cublas").abs_path)


def _cublas(cell: Cell, inputs: tuple[Any, ...]) -> dict[str, Peer]:
    n, batch = cell.n, len(inputs[0])
    letter = {"float32": "S", "float64": "D", "complex64": "C", "complex128": "Z"}[cell.dtype]

    def call(routine: str, *arguments: Any) -> None:
        function = getattr(_cublas_library(), f"cublas{letter}{routine}Batched")
        handle = ctypes.c_void_p(cupy.cuda.device.get_cublas_handle())
        values = [
            ctypes.c_void_p(x.data.ptr) if isinstance(x, cupy.ndarray) else x for x in arguments
        ]
        if status := function(handle, *values, batch):
            raise RuntimeError(f"cuBLAS's {routine} failed on {cell} with status {status}")

    # cuBLAS is column-major, so it works on the transposes, which costs it nothing.
    arrays = [cupy.empty_like(inputs[0]), cupy.empty_like(inputs[-1])]
    a, x = (cupy.arange(batch, dtype="int64") * y.strides[0] + y.data.ptr for y in arrays)
    pivots, info = cupy.empty((batch, n), "int32"), cupy.empty(batch, "int32")

    def restore() -> None:
        for copy, original in zip(arrays, inputs, strict=False):
            copy.data.copy_from_device_async(original.data, original.nbytes)

    def factor() -> None:
        call("getrf", n, a, n, pivots, info)

    def invert() -> None:
        factor()
        call("getri", n, a, n, pivots, x, n, info)

    def solve() -> None:
        factor()
        call("getrs", 0, n, 1, a, n, pivots, x, n, ctypes.byref(ctypes.c_int()))

    peers = {"cuBLAS": Peer({"inv": invert, "solve": solve}.get(cell.operation, factor), restore)}
    if cell.operation == "inv" and n <= 32:
        peers["cuBLAS matinv"] = Peer(lambda: call("matinv", n, a, n, x, n, info), restore)
    return peers


def _cupy(cell: Cell, inputs: tuple[Any, ...]) -> dict[str, Peer]:
    if cell.operation == "lu_factor":
        return {}  # CuPy's takes one matrix
    return {"CuPy": Peer(lambda: getattr(cupy.linalg, cell.operation)(*inputs))}


def _torch(cell: Cell, inputs: tuple[Any, ...]) -> dict[str, Peer]:
    torch = import_module("torch")
    tensors = [torch.from_dlpack(x) for x in inputs]
    unchecked = getattr(torch.linalg, f"{cell.operation}_ex", None)
    function = unchecked or getattr(torch.linalg, cell.operation)
    return {"PyTorch": Peer(lambda: function(*tensors))}


def _jax(cell: Cell, inputs: tuple[Any, ...]) -> dict[str, Peer]:
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    jax = import_module("jax")
    jax.config.update("jax_enable_x64", True)
    module = import_module(
        "jax.scipy.linalg" if cell.operation == "lu_factor" else "jax.numpy.linalg"
    )
    function = jax.jit(getattr(module, cell.operation))
    arrays = [jax.dlpack.from_dlpack(x) for x in inputs]
    # JAX has a stream of its own, so the events time the host's wait for it.
    return {"JAX": Peer(lambda: jax.block_until_ready(function(*arrays)))}


LIBRARIES = {"cublas": _cublas, "cupy": _cupy, "torch": _torch, "jax": _jax}


def for_cell(cell: Cell, inputs: tuple[Any, ...], libraries: Iterable[str]) -> dict[str, Peer]:
    return {
        name: peer
        for library in libraries
        for name, peer in LIBRARIES[library](cell, inputs).items()
    }
