"""Finds the C++ compiler and nvcc, runs them, and loads what they build."""

import ctypes
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Event, Thread

from shoal._errors import CompileError

_INSTALL_CXX = "Install g++ (apt install g++, or conda's gxx), or set CXX to a compiler's path."
_INSTALL_NVCC = (
    "Run: pip install 'shoal[cu13]'. With CUDA 12, whose wheels lack it, install the CUDA toolkit "
    "or conda's cuda-nvcc. SHOAL_NVCC can give its path."
)
_SECONDS_UNANNOUNCED = 0.5


def find_cxx() -> Path:
    names = [name] if (name := os.environ.get("CXX")) else ["g++", "c++", "clang++"]
    if found := next(filter(None, map(shutil.which, names)), None):
        return Path(found).absolute()
    raise CompileError(f"The C++ compiler {names[0]!r} was not found. {_INSTALL_CXX}")


def find_nvcc() -> Path:
    from cuda import pathfinder

    name = os.environ.get("SHOAL_NVCC") or pathfinder.find_nvidia_binary_utility("nvcc") or "nvcc"
    if found := shutil.which(name):
        return Path(found).resolve()  # it looks for the rest of its toolkit beside itself
    raise CompileError(f"The CUDA compiler {name!r} was not found. {_INSTALL_NVCC}")


def headers_of(nvcc: Path) -> list[Path]:
    """Return the folders in which nvcc looks of its own accord."""
    toolkit = nvcc.parents[1]
    roots = [toolkit / "include", *toolkit.glob("targets/*/include")]
    return [folder.resolve() for root in roots for folder in (root, root / "cccl")]


def identify(compiler: Path) -> str:
    """Return text that changes when a compiler does. Asking for its version would take too long."""
    status = compiler.stat()
    return f"{compiler} {status.st_size} {status.st_mtime_ns}"


def run(command: Sequence[str | Path], folder: Path) -> str:
    """Run a compiler in `folder`, which takes its temporary files too, and return its warnings."""
    finished = subprocess.run(
        command,
        cwd=folder,
        env=os.environ | {"TMPDIR": "."},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        check=False,
    )
    log = finished.stdout.decode(errors="replace").strip()
    if finished.returncode != 0:
        raise CompileError(log or f"{command[0]} ended with status {finished.returncode}")
    return log


def load(image: bytes) -> ctypes.CDLL:
    """Load a shared library for good."""
    # A file in memory works where there is no cache, or programs cannot be run from it. It is left
    # open because the loader knows a library by its path, which must not be used again.
    descriptor = os.memfd_create("shoal")
    with os.fdopen(descriptor, "wb", closefd=False) as file:
        file.write(image)
    try:
        return ctypes.CDLL(f"/proc/self/fd/{descriptor}")
    except OSError as error:
        os.close(descriptor)
        raise CompileError(f"The module was built, but could not be loaded: {error}") from None


@contextmanager
def announced(task: str) -> Iterator[None]:
    """Count the seconds on a terminal while the block runs, and then clear the line."""
    terminal = sys.stderr
    if terminal is None or not terminal.isatty():
        yield
        return
    start, done = time.monotonic(), Event()

    def show(text: str) -> None:
        with suppress(OSError):
            print(f"\r\x1b[K{text}", end="", file=terminal, flush=True)

    def count() -> None:
        while not done.wait(_SECONDS_UNANNOUNCED):
            show(f"shoal: {task}, {time.monotonic() - start:.0f} s")

    counter = Thread(target=count, daemon=True)
    counter.start()
    try:
        yield
    finally:
        done.set()
        counter.join()
        show("")
