"""Times single calls: what Python and the libraries cost, threads, and a kernel's first use."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from importlib import import_module
from typing import Any

import numpy as np

import shoal
from bench import cpu

Row = tuple[str, str]

_FIRST_USE = """
import sys, time, numpy, shoal
function, dtype, n = getattr(shoal, sys.argv[1]), sys.argv[2], int(sys.argv[3])
arrays = shoal.to_device(numpy.eye(n, dtype=dtype)), shoal.to_device(numpy.ones(n, dtype))
start = time.perf_counter()
function(*arrays[: 2 if function is shoal.solve else 1], check=False)
print(time.perf_counter() - start)
"""


def _microseconds(call: Callable[[], object], drain: Callable[[], object] = lambda: None) -> str:
    """Time a call until it returns. Dropping its result comes after, and is not counted."""
    times = []
    for repeat in range(4000):
        if repeat % 50 == 0:
            drain()
        start = time.perf_counter_ns()
        result = call()
        times.append(time.perf_counter_ns() - start)
        del result
    return f"{statistics.median(times) / 1e3:.1f} µs"


def on_cpu() -> Iterator[Row]:
    rng = np.random.default_rng(0)
    one = rng.standard_normal((4, 4))
    yield "One 4x4 `inv`", _microseconds(partial(shoal.inv, one))
    yield "The same from `numpy.linalg`", _microseconds(partial(np.linalg.inv, one))

    batch = rng.standard_normal((20_000, 16, 16))
    invert = partial(shoal.inv, batch, out=np.empty_like(batch))
    times = []
    for threads in (1, 2):
        shoal.set_num_threads(threads)
        times.append(cpu.nanoseconds(invert, 21))
    yield "Two threads against one, on 20,000 16x16 float64 `inv`", f"{times[0] / times[1]:.2f}x"


def _first_use(cache: str, *arguments: object) -> float:
    command = [sys.executable, "-c", _FIRST_USE, *map(str, arguments)]
    return float(subprocess.check_output(command, env=os.environ | {"SHOAL_CACHE_DIR": cache}))


def on_gpu() -> Iterator[Row]:
    cupy, torch = import_module("cupy"), import_module("torch")
    host = np.random.default_rng(0).standard_normal((4096, 4, 4), np.float32)
    drain = cupy.cuda.runtime.deviceSynchronize
    arrays: dict[str, tuple[Any, Any]] = {
        "CuPy": (cupy, cupy.asarray(host)),
        "PyTorch": (torch, torch.as_tensor(host, device="cuda")),
    }
    for name, (library, a) in arrays.items():
        calls = {
            "checked and complete": partial(shoal.inv, a),
            "`check=False`": partial(shoal.inv, a, check=False),
            "`check=False` and `out=`": partial(shoal.inv, a, check=False, out=shoal.inv(a)),
            "its own `linalg.inv`, complete": partial(_then, partial(library.linalg.inv, a), drain),
        }
        for how, call in calls.items():
            yield f"4,096 4x4 `inv` from {name}: {how}", _microseconds(call, drain)

    with tempfile.TemporaryDirectory() as cache:
        for cell in (("inv", "float32", 4), ("solve", "float64", 16), ("solve", "float64", 64)):
            label = "First use in a process of `{}`, {}, n = {}".format(*cell)
            yield f"{label}: compiled", f"{_first_use(cache, *cell):.2f} s"
        yield f"{label}: from the disk cache", f"{1e3 * _first_use(cache, *cell):.0f} ms"


def _then(first: Callable[[], object], second: Callable[[], object]) -> None:
    first()
    second()
