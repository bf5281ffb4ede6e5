"""cuSOLVER's batched routines, with their workspaces built beforehand."""

import ctypes
from typing import Any

import cupy

from bench import vendor
from bench.cells import Cell
from bench.vendor import LETTERS, Peer

_MOST_MATRICES = 16384
_LARGEST_FOR_JACOBI = 32
_TYPE_CODES = {"float32": 0, "float64": 1, "complex64": 4, "complex128": 5}


def _call(routine: str, *arguments: Any) -> None:
    if status := vendor.call("cusolver", f"Dn{routine}", *arguments):
        raise RuntimeError(f"cuSOLVER's {routine} failed with status {status}")


def _settings(kind: str) -> ctypes.c_void_p:
    settings = ctypes.c_void_p()
    getattr(vendor.library("cusolver"), f"cusolverDnCreate{kind}")(ctypes.byref(settings))
    return settings


class _Problem:
    """A copy of the matrices that a routine may overwrite, and room for its results."""

    def __init__(self, cell: Cell, original: Any) -> None:
        self.cell, self.original, self.count = cell, original, len(original)
        self.a = original.copy()
        self.values = cupy.empty((self.count, cell.n), cell.noise_dtype)
        self.info = cupy.empty(self.count, "int32")
        self.vectors = int(cell.operation in ("eigh", "svd"))

    def peer(self, routine: str, *arguments: Any) -> Peer:
        return Peer(
            lambda: _call(routine, *arguments),
            lambda: self.a.data.copy_from_device_async(self.original.data, self.a.nbytes),
            self.count,
        )

    def cholesky(self, fill_mode: int) -> Peer:
        n, routine = self.cell.n, f"{LETTERS[self.cell.dtype]}potrfBatched"
        return self.peer(routine, fill_mode, n, vendor.pointers(self.a), n, self.info, self.count)

    def jacobi(self, name: str, kind: str, *operands: Any) -> Peer:
        routine, size = f"{LETTERS[self.cell.dtype]}{name}Batched", ctypes.c_int()
        last = (_settings(kind), self.count)
        _call(f"{routine}_bufferSize", self.vectors, *operands, ctypes.byref(size), *last)
        work = cupy.empty(size.value, self.cell.dtype)
        return self.peer(routine, self.vectors, *operands, work, size, self.info, *last)

    def tridiagonal(self) -> Peer:
        n, count = ctypes.c_int64(self.cell.n), ctypes.c_int64(self.count)
        code, real_code = _TYPE_CODES[self.cell.dtype], _TYPE_CODES[self.values.dtype.name]
        first = (
            _settings("Params"),
            self.vectors,
            0,
            n,
            code,
            self.a,
            n,
            real_code,
            self.values,
            code,
        )
        on_device, on_host = ctypes.c_size_t(), ctypes.c_size_t()
        _call("XsyevBatched_bufferSize", *first, *map(ctypes.byref, (on_device, on_host)), count)
        work = cupy.empty(on_device.value, "uint8"), on_device
        host_work = ctypes.create_string_buffer(on_host.value), on_host
        return self.peer("XsyevBatched", *first, *work, *host_work, self.info, count)


def peers(cell: Cell, a: Any) -> dict[str, Peer]:
    if cell.operation == "cholesky":
        problem = _Problem(cell, a)
        return {"cuSOLVER lower": problem.cholesky(0), "cuSOLVER upper": problem.cholesky(1)}
    n, problem, found = cell.n, _Problem(cell, a[:_MOST_MATRICES]), {}
    if cell.operation in ("eigh", "eigvalsh"):
        found["cuSOLVER"] = problem.tridiagonal()
        if n <= _LARGEST_FOR_JACOBI:
            name = "heevj" if cell.is_complex else "syevj"
            operands = (0, n, problem.a, n, problem.values)
            found["cuSOLVER Jacobi"] = problem.jacobi(name, "SyevjInfo", *operands)
    elif cell.operation in ("svd", "svdvals") and n <= _LARGEST_FOR_JACOBI:
        u, v = cupy.empty_like(problem.a), cupy.empty_like(problem.a)
        found["cuSOLVER Jacobi"] = problem.jacobi(
            "gesvdj", "GesvdjInfo", n, n, problem.a, n, problem.values, u, n, v, n
        )
    return found
