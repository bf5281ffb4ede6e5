"""Times cells on the GPU, with events, on CuPy arrays."""

import statistics
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any, TypeVar

import cupy
import numpy as np
from tqdm import tqdm

from bench import checks, gpu_peers
from bench.cells import Cell, Timing

INPUT_BYTES = 256 * 2**20

Item = TypeVar("Item")


@cache
def _noise(real: np.dtype[Any]) -> Any:
    count = 5 * INPUT_BYTES // real.itemsize
    rng = cupy.random.default_rng(0)
    if real.kind == "i":
        return rng.integers(0, 2**32, count // 4, "uint32").view(real)
    return rng.standard_normal(count, np.promote_types(real, "float32")).astype(real, copy=False)


def inputs_for(cell: Cell, batch: int) -> tuple[Any, ...]:
    return cell.inputs(_noise(cell.noise_dtype), cupy, batch)


def nanoseconds(run: Callable[[], object], repeats: int, prepare: Callable[[], object]) -> float:
    """Return the median time of `run`. The calls are queued, so the host's share is hidden."""
    events = [(cupy.cuda.Event(), cupy.cuda.Event()) for _ in range(repeats + 1)]
    for start, end in events:
        prepare()
        start.record()
        run()
        end.record()
    events[-1][1].synchronize()
    return 1e6 * float(statistics.median(cupy.cuda.get_elapsed_time(*pair) for pair in events[1:]))


def time_shoal(cell: Cell, repeats: int = 9) -> float:
    batch = cell.batch(INPUT_BYTES)
    inputs = inputs_for(cell, batch)
    run = cell.prepare(inputs)
    checks.check(cell, inputs, run(), cupy.asnumpy)
    return nanoseconds(run, repeats, lambda: None) / batch


def time_copy(cell: Cell) -> float:
    """Time a `cudaMemcpyAsync` that reads and writes as many bytes as the cell does."""
    batch = cell.batch(INPUT_BYTES)
    size = cell.bytes_moved * batch // 2
    source, target = _noise(np.dtype(np.float32)), cupy.empty(size, np.uint8)
    return (
        nanoseconds(lambda: target.data.copy_from_device_async(source.data, size), 9, lambda: None)
        / batch
    )


def compile_in_parallel(items: Sequence[Item], run: Callable[[Item], object]) -> None:
    for real in (np.float16, np.float32, np.float64, np.int8):
        _noise(np.dtype(real))
    with ThreadPoolExecutor() as pool:
        for _ in tqdm(pool.map(run, items), "compiling", len(items), disable=None):
            pass


def warm_up(cell: Cell) -> None:
    cell.prepare(inputs_for(cell, 64))()


def measure(chosen: Sequence[Cell], peers: Iterable[str]) -> list[Timing]:
    compile_in_parallel(chosen, warm_up)
    timings = []
    for cell in tqdm(chosen, "timing", disable=None):
        batch = cell.batch(INPUT_BYTES)
        timing = Timing(cell, time_shoal(cell), time_copy(cell))
        if cell.layout == "contiguous" or (cell.operation, cell.layout) == ("matmul", "pointers"):
            for name, peer in gpu_peers.for_cell(cell, inputs_for(cell, batch), peers).items():
                timing.peers[name] = nanoseconds(peer.run, 3, peer.prepare) / (
                    peer.matrices or batch
                )
        timings.append(timing)
    return timings


def describe() -> str:
    return str(cupy.cuda.runtime.getDeviceProperties(0)["name"].decode())
