"""The GPU's peers, each at its best: cuBLAS gets its pointer tables and outputs beforehand."""

import ctypes
import os
from collections.abc import Iterable
from functools import partial
from importlib import import_module
from typing import Any

import cupy
import numpy as np

from bench import cusolver, vendor
from bench.cells import DECOMPOSITIONS, Cell
from bench.vendor import LETTERS, Peer

# The libraries loop over the matrices for most of these, at up to a millisecond each.
_MOST_MATRICES = {"eigh": 4096, "eigvalsh": 4096, "qr": 256, "qr_r": 4096}


def _sample(cell: Cell, inputs: tuple[Any, ...]) -> tuple[Any, ...]:
    if cell.operation not in DECOMPOSITIONS:
        return inputs
    return tuple(
        x[: _MOST_MATRICES.get(cell.operation, 4096 if cell.n <= 32 else 8)] for x in inputs
    )


def _cublas_product(cell: Cell, inputs: tuple[Any, ...]) -> dict[str, Peer]:
    """Return nothing where cuBLAS refuses, as it does int8 sizes that are no multiple of 4."""
    code, sum_code, compute, sum_dtype = {
        "float16": (2, 2, 68, "float32"),
        "float32": (0, 0, 68, "float32"),
        "float64": (1, 1, 70, "float64"),
        "complex64": (4, 4, 68, "complex64"),
        "complex128": (5, 5, 70, "complex128"),
        "int8": (3, 10, 72, "int32"),
    }[cell.dtype]
    n, c = cell.n, cupy.empty(inputs[0].shape, "int32" if cell.dtype == "int8" else cell.dtype)
    one, zero = (np.full(1, value, sum_dtype).ctypes for value in (1, 0))
    by_table = cell.layout == "pointers"

    def operand(array: Any, type_code: int) -> tuple[Any, ...]:
        if by_table:
            return vendor.pointers(array), type_code, n
        return array, type_code, n, ctypes.c_longlong(n * n)

    b_and_a = (*operand(inputs[1], code), *operand(inputs[0], code))
    arguments = (0, 0, n, n, n, one, *b_and_a, zero, *operand(c, sum_code), len(c), compute, -1)
    run = partial(
        vendor.call, "cublas", "GemmBatchedEx" if by_table else "GemmStridedBatchedEx", *arguments
    )
    return {} if run() else {"cuBLAS": Peer(run, lambda: c)}  # which keeps c alive


def _cublas(cell: Cell, inputs: tuple[Any, ...]) -> dict[str, Peer]:
    if cell.operation in ("cholesky", *DECOMPOSITIONS) and not cell.operation.startswith("qr"):
        return cusolver.peers(cell, inputs[0])
    if cell.operation == "matmul":
        return _cublas_product(cell, inputs)
    n, batch = cell.n, len(inputs[0])
    letter = LETTERS[cell.dtype]

    def call(routine: str, *arguments: Any) -> None:
        if status := vendor.call("cublas", f"{letter}{routine}Batched", *arguments, batch):
            raise RuntimeError(f"cuBLAS's {routine} failed on {cell} with status {status}")

    # cuBLAS is column-major, so it works on the transposes, which costs it nothing.
    arrays = [cupy.empty_like(inputs[0]), cupy.empty_like(inputs[-1])]
    a, x = map(vendor.pointers, arrays)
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

    def reflect() -> None:
        call("geqrf", n, n, a, n, x, ctypes.byref(ctypes.c_int()))

    routines = {"inv": invert, "solve": solve, "qr": reflect, "qr_r": reflect}
    peers = {"cuBLAS": Peer(routines.get(cell.operation, factor), restore)}
    if cell.operation == "inv" and n <= 32:
        peers["cuBLAS matinv"] = Peer(lambda: call("matinv", n, a, n, x, n, info), restore)
    return peers


def _cupy(cell: Cell, inputs: tuple[Any, ...]) -> dict[str, Peer]:
    if cell.operation in ("lu_factor", "lstsq", "polar", "svdvals"):
        return {}  # CuPy's takes one matrix, or there is none
    module = cupy if cell.operation == "matmul" else cupy.linalg
    return {"CuPy": Peer(lambda: cell.function_in(module)(*inputs))}


def _torch(cell: Cell, inputs: tuple[Any, ...]) -> dict[str, Peer]:
    torch = import_module("torch")
    tensors = [torch.from_dlpack(x) for x in inputs]
    unchecked = getattr(torch.linalg, f"{cell.operation}_ex", None)
    function = unchecked or cell.function_in(torch.linalg)
    return {"PyTorch": Peer(lambda: function(*tensors))}


def _jax(cell: Cell, inputs: tuple[Any, ...]) -> dict[str, Peer]:
    if cell.operation == "lstsq":
        return {}  # JAX's takes one matrix
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    jax = import_module("jax")
    jax.config.update("jax_enable_x64", True)
    module = import_module(
        "jax.scipy.linalg" if cell.operation == "lu_factor" else "jax.numpy.linalg"
    )
    function = jax.jit(cell.function_in(module))
    arrays = [jax.dlpack.from_dlpack(x) for x in inputs]
    # JAX has a stream of its own, so the events time the host's wait for it.
    return {"JAX": Peer(lambda: jax.block_until_ready(function(*arrays)))}


LIBRARIES = {"cublas": _cublas, "cupy": _cupy, "torch": _torch, "jax": _jax}


def for_cell(cell: Cell, inputs: tuple[Any, ...], libraries: Iterable[str]) -> dict[str, Peer]:
    found: dict[str, Peer] = {}
    for library in libraries:
        if library == "cublas":
            found |= _cublas(cell, inputs)
        elif cell.layout != "pointers" and cell.dtype != "int8" and cell.operation != "polar":
            sample = _sample(cell, inputs)
            for name, peer in LIBRARIES[library](cell, sample).items():
                found[name] = peer._replace(matrices=len(sample[0]))
    return found
