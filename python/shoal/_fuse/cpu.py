"""Builds a gufunc's kernel for this CPU with the system's C++ compiler, and caches it on disk."""

import ctypes
import hashlib
import tempfile
from functools import cache
from pathlib import Path

from shoal import _core
from shoal._compile.headers import get_include
from shoal._errors import CompileError
from shoal._host import compilers

_INCLUDE = Path(get_include())
_DRIVER = _INCLUDE.parent / "src"

_OPTIONS = (
    *("-std=c++20", "-O2", "-fno-math-errno", "-ffp-contract=fast", "-Wno-psabi"),
    *("-Werror=return-type", "-shared", "-fPIC", "-fvisibility=hidden"),
)
_INSTRUCTIONS = {
    "baseline": (),
    "avx2": ("-mavx2", "-mfma"),
    "avx512": ("-mavx512f", "-mavx512dq", "-mavx512vl", "-mavx512bw", "-mfma"),
}


def has_compiler() -> bool:
    try:
        compilers.find_cxx()
    except CompileError:
        return False
    return True


def build(function: str, source: str) -> int:
    """Return the address of the library's `shoal_kernel`."""
    cxx = compilers.find_cxx()
    options = [*_OPTIONS, *_INSTRUCTIONS[_core.instruction_set()]]
    key = f"{compilers.identify(cxx)}\n{options}\nheaders {_headers_digest()}\n{source}"
    if (image := _core.cache_find(key)) is None:
        with (
            compilers.announced(f"building {function} for the CPU"),
            tempfile.TemporaryDirectory(prefix="shoal-") as name,
        ):
            folder = Path(name)
            (folder / "gufunc.cpp").write_text(source, "utf-8")
            files = [f"-I{_INCLUDE}", f"-I{_DRIVER}", "gufunc.cpp", "-o", "gufunc.so"]
            compilers.run([cxx, *options, *files], folder)
            image = (folder / "gufunc.so").read_bytes()
        _core.cache_store(key, image)
    return ctypes.addressof(ctypes.c_void_p.in_dll(compilers.load(image), "shoal_kernel"))


@cache
def _headers_digest() -> str:
    folders = _INCLUDE, _DRIVER / "batch", _DRIVER / "cpu"
    headers = sorted(path for folder in folders for path in folder.rglob("*.hpp"))
    return hashlib.sha256(b"".join(map(Path.read_bytes, headers))).hexdigest()
