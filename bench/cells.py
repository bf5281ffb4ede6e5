"""What is timed: a cell is one operation, type, size and layout."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

import shoal

DECOMPOSITIONS = ("qr_r", "qr", "eigh", "eigvalsh", "svd", "svdvals", "lstsq", "pinv", "polar")
OPERATIONS = ("inv", "solve", "det", "slogdet", "lu_factor", "cholesky", "matmul", *DECOMPOSITIONS)
_BINARY = ("solve", "matmul", "lstsq")
DTYPES = ("float32", "float64", "complex64", "complex128")
PRODUCT_DTYPES = ("float16", "int8")
LAYOUTS = ("contiguous", "transposed", "axes_first", "broadcast", "sliced", "pointers")


@dataclass(frozen=True)
class Cell:
    operation: str
    dtype: str
    n: int
    layout: str = "contiguous"

    def __str__(self) -> str:
        return f"{self.operation} {self.dtype} n={self.n} {self.layout}"

    @property
    def itemsize(self) -> int:
        return np.dtype(self.dtype).itemsize

    @property
    def is_complex(self) -> bool:
        return self.dtype.startswith("complex")

    @property
    def exists(self) -> bool:
        return self.operation == "matmul" or self.dtype in DTYPES

    @property
    def noise_dtype(self) -> np.dtype[Any]:
        return np.dtype(self.dtype).type(0).real.dtype  # type: ignore[no-any-return]

    @property
    def bytes_moved(self) -> int:
        """The size of one matrix's inputs and outputs, and of their pointers if it has any."""
        matrix, vector = self.n**2 * self.itemsize, self.n * self.itemsize
        values = self.n * self.noise_dtype.itemsize
        tables = 8 * (1 + (self.operation in _BINARY)) * (self.layout == "pointers")
        return (
            tables
            + {
                "inv": 2 * matrix,
                "cholesky": 2 * matrix,
                "solve": matrix + 2 * vector,
                "det": matrix + self.itemsize,
                "slogdet": matrix + self.itemsize + self.noise_dtype.itemsize,
                "lu_factor": 2 * matrix + 4 * self.n,
                "qr_r": 2 * matrix,
                "qr": 3 * matrix,
                "eigh": 2 * matrix + values,
                "eigvalsh": matrix + values,
                "svd": 3 * matrix + values,
                "svdvals": matrix + values,
                "lstsq": matrix + 2 * vector + values + 4,
                "pinv": 2 * matrix,
                "polar": 3 * matrix,
                "matmul": (6 if self.dtype == "int8" else 3) * matrix,
            }[self.operation]
        )

    def batch(self, input_bytes: int) -> int:
        return max(1, input_bytes // (self.n**2 * self.itemsize + 8 * (self.layout == "pointers")))

    def inputs(self, noise: Any, xp: Any, batch: int) -> tuple[Any, ...]:
        """Cut the operands from `noise`, random reals of the array module `xp`."""
        n, numbers = self.n, noise.view(self.dtype)
        cols = n if self.operation == "matmul" else 1

        def take(*shape: int, start: int = 0) -> Any:
            return numbers[start : start + math.prod(shape)].reshape(shape)

        if self.layout == "axes_first":
            a = take(n, n, batch).transpose(2, 0, 1)
            b = take(n, cols, batch, start=a.size).transpose(2, 0, 1)
        else:
            side = n + 1 if self.layout == "sliced" else n
            a = take(batch, side, side)[:, :n, :n]
            b = take(batch, n, cols, start=-(-batch * side**2 // 256) * 256)
        if self.operation == "cholesky":  # a dominant diagonal makes either triangle positive
            a = a.copy("K")
            a[:, xp.arange(n), xp.arange(n)] = 4 * n
        if self.layout == "transposed":
            a, b = (a, b.swapaxes(1, 2)) if cols > 1 else (a.swapaxes(1, 2), b)
        elif self.layout == "broadcast":
            a = xp.broadcast_to(a[0], a.shape)
        return (a, b) if self.operation in _BINARY else (a,)

    def function_in(self, module: Any) -> Callable[..., Any]:
        if self.operation == "qr_r":
            return partial(module.qr, mode="r")
        return getattr(module, self.operation)  # type: ignore[no-any-return]

    def prepare(self, inputs: tuple[Any, ...]) -> Callable[[], Any]:
        """Return the call to time. Any tables of pointers are built beforehand."""
        if self.layout == "pointers":
            inputs = tuple(shoal.Batch(x, np.arange(len(x))) for x in inputs)
        return partial(self.function_in(shoal), *inputs, check=False)


@dataclass
class Timing:
    """Nanoseconds per matrix."""

    cell: Cell
    shoal: float
    limit: float
    peers: dict[str, float] = field(default_factory=dict)

    @property
    def speedup(self) -> float:
        return min(self.peers.values(), default=math.nan) / self.shoal
