"""Linear algebra for millions of small matrices, on NVIDIA GPUs and CPU SIMD."""

from importlib import import_module
from typing import TYPE_CHECKING

from shoal._batch import Batch
from shoal._core import VERSION as __version__  # noqa: N811
from shoal._core import HostFunction, Kernel
from shoal._decompositions import EighResult, QRResult, SVDResult, eigh, eigvalsh, qr, svd, svdvals
from shoal._device_array import DeviceArray, from_pointer, to_device
from shoal._errors import CompileError, CudaError, LinAlgError
from shoal._least_squares import LstsqResult, lstsq, pinv
from shoal._linalg import SlogdetResult, det, inv, lu_factor, lu_solve, slogdet, solve
from shoal._matrix_functions import expm, funmh, polar
from shoal._products import gemm, matmul, matvec
from shoal._sort import SortByKeyResult, argsort, sort, sort_by_key
from shoal._threads import get_num_threads, set_num_threads
from shoal._triangular import cho_solve, cholesky, solve_triangular

if TYPE_CHECKING:
    from shoal._compile import Module, Record, Struct, Variable, compile, get_include  # noqa: A004
    from shoal._fuse import Fused, Gufunc, fuse, gufunc
    from shoal._host import HostModule, compile_host
else:
    _PACKAGES = dict.fromkeys(("HostModule", "compile_host"), "_host")
    _PACKAGES |= dict.fromkeys(("Fused", "Gufunc", "fuse", "gufunc"), "_fuse")

    def __getattr__(name: str) -> object:
        """Import `compile` and its kin when first used, since most programs do without them."""
        if name in __all__:
            return getattr(import_module(f"shoal.{_PACKAGES.get(name, '_compile')}"), name)
        raise AttributeError(f"module 'shoal' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})


__all__ = [
    "Batch",
    "CompileError",
    "CudaError",
    "DeviceArray",
    "EighResult",
    "Fused",
    "Gufunc",
    "HostFunction",
    "HostModule",
    "Kernel",
    "LinAlgError",
    "LstsqResult",
    "Module",
    "QRResult",
    "Record",
    "SVDResult",
    "SlogdetResult",
    "SortByKeyResult",
    "Struct",
    "Variable",
    "__version__",
    "argsort",
    "cho_solve",
    "cholesky",
    "compile",
    "compile_host",
    "det",
    "eigh",
    "eigvalsh",
    "expm",
    "from_pointer",
    "funmh",
    "fuse",
    "gemm",
    "get_include",
    "get_num_threads",
    "gufunc",
    "inv",
    "lstsq",
    "lu_factor",
    "lu_solve",
    "matmul",
    "matvec",
    "pinv",
    "polar",
    "qr",
    "set_num_threads",
    "slogdet",
    "solve",
    "solve_triangular",
    "sort",
    "sort_by_key",
    "svd",
    "svdvals",
    "to_device",
]
