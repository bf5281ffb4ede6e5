"""Times forward plus backward beside `torch.linalg` and `jax.numpy.linalg`, on any GPU.

Usage: python -m bench.gradients torch|jax [MEGABYTES]

Every result gets a cotangent and every input a gradient, in float32. PyTorch runs eagerly, with
failures checked on both sides, and JAX under `jit`. Times are the median by the host's clock.
"""

import statistics
import sys
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from importlib import import_module
from itertools import product
from typing import Any

import numpy as np

import shoal

OPERATIONS = ("inv", "solve", "cholesky", "eigh", "svd")
SIZES = (3, 8, 16)
MOST_FOR_PEERS = dict.fromkeys(["eigh", "svd"], 2**16 - 1024)  # PyTorch's eigh fails on 2**16
DISTINCT = 1024


class Torch:
    def __init__(self) -> None:
        self.torch = import_module("torch")
        self.linalg = self.torch.linalg
        self.device = "cuda" if self.torch.cuda.is_available() else "cpu"
        # PyTorch loads its solvers on first use, which must not be from several threads.
        self.linalg.inv(self.torch.eye(2, device=self.device))

    def tile(self, host: Any, copies: int) -> Any:
        return self.torch.from_numpy(host).to(self.device).repeat(copies, *[1] * (host.ndim - 1))

    def get(self, array: Any) -> Any:
        return array[:DISTINCT].detach().cpu().numpy()

    def differentiate(self, function: Callable[..., Any]) -> Callable[..., Any]:
        def run(inputs: Sequence[Any], cotangents: Sequence[Any]) -> Any:
            results = function(*(x.requires_grad_() for x in inputs))
            gradients = self.torch.autograd.grad(results, inputs, cotangents)
            if self.device == "cuda":
                self.torch.cuda.synchronize()
            return results, gradients

        return run


class Jax:
    def __init__(self) -> None:
        self.jax = import_module("jax")
        self.jax.config.update("jax_default_matmul_precision", "highest")  # not TF32
        self.linalg = self.jax.numpy.linalg

    def tile(self, host: Any, copies: int) -> Any:
        return self.jax.numpy.tile(host, (copies, *[1] * (host.ndim - 1)))

    def get(self, array: Any) -> Any:
        return np.asarray(array[:DISTINCT])

    def differentiate(self, function: Callable[..., Any]) -> Callable[..., Any]:
        def both(inputs: Sequence[Any], cotangents: Sequence[Any]) -> Any:
            results, pull_back = self.jax.vjp(function, *inputs)
            return results, pull_back(tuple(cotangents))

        compiled = self.jax.jit(both)
        return lambda *arguments: self.jax.block_until_ready(compiled(*arguments))


def results_of(linalg: Any, operation: str, *inputs: Any) -> tuple[Any, ...]:
    results = getattr(linalg, operation)(*inputs)
    return tuple(results) if isinstance(results, tuple) else (results,)


def sample(operation: str, n: int) -> list[Any]:
    """Return positive definite matrices whose eigenvalues are well apart, and any vectors."""
    rng = np.random.default_rng(0)
    q = np.linalg.qr(rng.standard_normal((DISTINCT, n, n))).Q
    inputs = [q * np.linspace(1, 4, n) @ q.mT, rng.standard_normal((DISTINCT, n, 1))]
    return [x.astype("f") for x in inputs[: 2 if operation == "solve" else 1]]


class Contender:
    """One library's two passes for one cell."""

    def __init__(self, framework: Torch | Jax, linalg: Any, operation: str, n: int, count: int):
        self.framework, self.count = framework, count
        self.run = framework.differentiate(partial(results_of, linalg, operation))
        host = sample(operation, n)
        self.inputs = [framework.tile(x, count // DISTINCT) for x in host]
        self.cotangents = self._tiled(results_of(np.linalg, operation, *host))
        # Cotangents that follow the results give gradients that do not depend on vectors' signs.
        results, _ = self.run(self.inputs, self.cotangents)
        self.cotangents = self._tiled([framework.get(x) ** 3 for x in results])

    def _tiled(self, arrays: Sequence[Any]) -> list[Any]:
        return [
            self.framework.tile(np.ascontiguousarray(x), self.count // DISTINCT) for x in arrays
        ]

    def gradient(self) -> Any:
        """Return its symmetric part, on which the conventions for triangles agree."""
        gradient = self.framework.get(self.run(self.inputs, self.cotangents)[1][0])
        return gradient + gradient.mT

    def nanoseconds(self) -> float:
        times = []
        for _ in range(7):
            start = time.perf_counter_ns()
            self.run(self.inputs, self.cotangents)
            times.append(time.perf_counter_ns() - start)
        return statistics.median(times) / self.count


def main() -> None:
    framework = Torch() if sys.argv[1] == "torch" else Jax()
    input_bytes = int(sys.argv[2] if len(sys.argv) > 2 else 256) * 2**20
    cells = list(product(OPERATIONS, SIZES))

    def counts(operation: str, n: int) -> list[int]:
        """Return the peer's batch, and the whole one if that is larger."""
        whole = max(input_bytes // (4 * n * n) // DISTINCT, 1) * DISTINCT
        return sorted({whole, min(whole, MOST_FOR_PEERS.get(operation, whole))})

    def prepare(cell: tuple[str, int]) -> list[Contender]:
        return [Contender(framework, shoal, *cell, count) for count in counts(*cell)]

    with ThreadPoolExecutor(4) as pool:  # which compiles in parallel
        preparing = pool.map(prepare, cells)
        peers = [Contender(framework, framework.linalg, *cell, counts(*cell)[0]) for cell in cells]
        prepared = list(preparing)

    print("| Function | n | Batch | Peer, ns | shoal, ns | Ratio | shoal on the whole batch, ns |")
    print("| --- | ---: | ---: | ---: | ---: | ---: | ---: |")
    for (operation, n), peer, ours in zip(cells, peers, prepared, strict=True):
        expected = peer.gradient()
        for contender in ours:
            np.testing.assert_allclose(
                contender.gradient(), expected, atol=2e-3 * abs(expected).max()
            )
        theirs, same, *whole = (x.nanoseconds() for x in (peer, *ours))
        figures = f"{theirs:.3g} | {same:.3g} | {theirs / same:.1f}"
        more = f"{whole[0]:.3g}" if whole else ""
        print(f"| {operation} | {n} | {peer.count:,} | {figures} | {more} |", flush=True)


if __name__ == "__main__":
    main()
