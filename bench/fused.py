"""Times the examples of fused functions, beside the same formulas in other libraries.

python -m bench.fused cpu
python -m bench.fused gpu [--peers cupy torch jax]
"""

import argparse
import os
import runpy
import tempfile
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import shoal
from bench import fused_peers, tables

EXAMPLES = {
    "kalman": "kalman_step",
    "neo_hookean": "neo_hookean_stress",
    "corotated": "corotated_stress",
    "mmse": "mmse_detect",
}


class Case:
    """An example, with about `nbytes` of input."""

    def __init__(self, name: str, nbytes: int) -> None:
        found = runpy.run_path(str(Path(__file__).parents[1] / "examples/fused" / f"{name}.py"))
        self.name, self.function = name, found[EXAMPLES[name]]
        self.count = 101
        self.count = nbytes // self.bytes_each(found["make_inputs"](self.count))
        self.inputs = found["make_inputs"](self.count)

    def is_batch(self, x: Any) -> bool:
        return getattr(x, "shape", ())[:1] == (self.count,)

    def bytes_each(self, arrays: Sequence[Any]) -> int:
        return int(sum(x.nbytes for x in arrays if self.is_batch(x))) // self.count

    def first(self, count: int, move: Callable[[Any], Any]) -> list[Any]:
        inputs = (x[:count] if self.is_batch(x) else x for x in self.inputs)
        return [move(x) if isinstance(x, np.ndarray) else x for x in inputs]

    def check(self, results: Any, to_numpy: Callable[[Any], Any]) -> None:
        expected = getattr(fused_peers, self.name)(np, *self.first(100, np.asarray))
        for actual, wanted in zip(_listed(results), _listed(expected), strict=True):
            np.testing.assert_allclose(
                to_numpy(actual[:100]), wanted, atol=1e-4 * abs(wanted).max()
            )


def _listed(results: Any) -> tuple[Any, ...]:
    return results if isinstance(results, tuple) else (results,)


def _first_call(
    case: Case, inputs: Sequence[Any], to_numpy: Callable[[Any], Any]
) -> tuple[float, int]:
    """Return the seconds that it takes, and the bytes that the function moves for each matrix."""
    start = time.perf_counter()
    results = case.function(*inputs)
    seconds = time.perf_counter() - start
    case.check(results, to_numpy)
    return seconds, case.bytes_each([*inputs, *_listed(results)])


def time_on_cpu(name: str) -> dict[str, float]:
    from threadpoolctl import threadpool_limits

    from bench import cpu

    shoal.set_num_threads(1)
    case = Case(name, cpu.INPUT_BYTES)
    seconds, moved = _first_call(case, case.inputs, np.asarray)
    source = np.ones(moved * case.count // 2, np.uint8)
    runs = {
        "fused": partial(case.function, *case.inputs),
        "copy": partial(np.copyto, np.empty_like(source), source),
        "unfused": partial(case.function.unfused, *case.inputs),
        "NumPy": partial(getattr(fused_peers, name), np, *case.inputs),
    }
    with threadpool_limits(1):
        times = {x: cpu.nanoseconds(run, 3 if x == "NumPy" else 21) for x, run in runs.items()}
    return {"first call, s": seconds} | {x: total / case.count for x, total in times.items()}


def time_on_gpu(name: str, peers: Sequence[str]) -> dict[str, float]:
    import cupy

    from bench import gpu

    case = Case(name, gpu.INPUT_BYTES)
    inputs = case.first(case.count, cupy.asarray)
    seconds, moved = _first_call(case, inputs, cupy.asnumpy)
    size = moved * case.count // 2
    source, target = cupy.ones(size, np.uint8), cupy.empty(size, np.uint8)
    runs = {
        "fused": partial(case.function, *inputs, check=False),
        "copy": partial(target.data.copy_from_device_async, source.data, size),
        "unfused": partial(case.function.unfused, *inputs, check=False),
    }
    times = {x: gpu.nanoseconds(run, 9, lambda: None) / case.count for x, run in runs.items()}
    return {"first call, s": seconds} | times | {x: prepare_peer(case, x)() for x in peers}


def prepare_peer(case: Case, library: str) -> Callable[[], float]:
    """Compile and check a GPU peer, and return what times it."""
    from bench import cpu

    count = min(case.count, fused_peers.LARGEST_BATCH.get(case.name, case.count))
    peer = fused_peers.LIBRARIES[library](getattr(fused_peers, case.name))
    run = partial(peer.run, *case.first(count, peer.move))
    case.check(run(), peer.to_numpy)
    return lambda: cpu.nanoseconds(run, 5) / count


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("device", choices=["cpu", "gpu"])
    parser.add_argument(
        "--peers", nargs="*", choices=fused_peers.LIBRARIES, default=[*fused_peers.LIBRARIES]
    )
    options = parser.parse_args()
    measure = time_on_cpu if options.device == "cpu" else partial(time_on_gpu, peers=options.peers)
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    with tempfile.TemporaryDirectory() as empty:
        os.environ["SHOAL_CACHE_DIR"] = empty
        found = {name: measure(name) for name in EXAMPLES}
    rows = [(name, *(f"{x:.3g}" for x in times.values())) for name, times in found.items()]
    print("Nanoseconds for each matrix:\n")
    print(tables.markdown(("example", *found["kalman"]), rows))


if __name__ == "__main__":
    main()
