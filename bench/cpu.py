"""Times cells on one CPU thread, from Python, with the allocation of the results."""

import re
import statistics
import time
from collections.abc import Callable, Sequence
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import scipy.linalg
from threadpoolctl import threadpool_limits
from tqdm import tqdm

import shoal
from bench import cells, checks
from bench.cells import Cell, Timing
from shoal import _core

INPUT_BYTES = 4 * 2**20


def nanoseconds(run: Callable[[], object], repeats: int) -> float:
    """Return the median time of `run`, after one call to warm up."""
    times = []
    for _ in range(repeats + 1):
        start = time.perf_counter_ns()
        run()
        times.append(time.perf_counter_ns() - start)
    return statistics.median(times[1:])


def _peer(cell: Cell) -> tuple[str, Callable[..., Any]]:
    if cell.operation in ("lu_factor", "polar"):
        return "SciPy", cell.function_in(scipy.linalg)
    if cell.operation == "lstsq":  # NumPy's takes one matrix, but the loop inside it takes a batch
        loop = import_module("numpy.linalg._umath_linalg").lstsq
        return "NumPy", lambda a, b: loop(a, b, np.finfo(float).eps)
    return "NumPy", cell.function_in(np.linalg)


def _measure(cell: Cell) -> Timing:
    batch = cell.batch(INPUT_BYTES)
    noise = np.random.default_rng(0).standard_normal(6 * INPUT_BYTES // cell.noise_dtype.itemsize)
    noise = (30 * noise if cell.dtype == "int8" else noise).astype(cell.noise_dtype)
    inputs = cell.inputs(noise, np, batch)
    run = cell.prepare(inputs)
    checks.check(cell, inputs, run(), np.asarray)

    source = noise.view(np.uint8)[: cell.bytes_moved * batch // 2]
    copy = partial(np.copyto, np.empty_like(source), source)
    timing = Timing(cell, nanoseconds(run, 21) / batch, nanoseconds(copy, 21) / batch)
    if cell.layout == "contiguous":
        name, function = _peer(cell)
        slow = name == "SciPy" or cell.operation in cells.DECOMPOSITIONS  # SciPy loops in Python
        sample = [x[: min(2000, max(batch // 4, 32)) if slow else batch] for x in inputs]
        repeats = 21 if cell.operation == "matmul" and cell.dtype in cells.DTYPES else 3
        timing.peers[name] = nanoseconds(partial(function, *sample), repeats) / len(sample[0])
    return timing


def measure(chosen: Sequence[Cell]) -> list[Timing]:
    shoal.set_num_threads(1)
    with threadpool_limits(1), np.errstate(over="ignore"):
        return [_measure(cell) for cell in tqdm(chosen, "timing", disable=None)]


def describe() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return f"{model[1] if model else 'CPU'}, one thread, {_core.instruction_set()}"
