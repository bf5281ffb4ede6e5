"""The speeds that shoal aims for. docs/speed.md explains them."""

import statistics
from bisect import bisect_left
from collections.abc import Sequence

from bench.cells import Timing

GPU_BANDS = (8, 16, 32, 64)
_GPU_MULTIPLES = {
    "inv": (None, 6, 6, 5),
    "solve": (None, 5, 4, 5),
    "det": (None, 3, 3, 5),
    "slogdet": (None, 3, 3, 5),
    "lu_factor": (None, 3, 3, 5),
    "cholesky": (None, 4, 3, 2),
    "qr_r": (None, 5, 6, 6),
    "qr": (None, 5 / 2.5, 6 / 2.5, 6 / 2.5),  # its peer finds only R
    "eigh": (20, 5, 5, 5),
    "svd": (200, 50, 12, 1000),
}
"""None asks for the speed of a copy."""

_GPU_SHARES_UP_TO_4 = {"eigh": 1 / 2, "svd": 1 / 6}

CPU_BANDS = (4, 8, 32, 64)
_CPU_MULTIPLES = (30, 12, 5, 2)
_CPU_ITERATIVE_MULTIPLES = (25, 8, 3, 1.5)
_CPU_PRODUCT_MULTIPLES = (4, 1.5, 1.1, 1)

LAYOUT_RATIO = 1.3


def met_on_gpu(timing: Timing) -> bool:
    """Return whether a cell is near the speed of a copy, or far enough ahead of the best peer."""
    cell = timing.cell
    at_limit = timing.limit / timing.shoal >= (0.6 if cell.is_complex else 0.85)
    band = bisect_left(GPU_BANDS, cell.n)
    if cell.operation == "matmul":
        if cell.is_complex and band >= 3:
            return timing.speedup >= 1
        return at_limit and not timing.speedup < 1 / 1.05
    if at_limit:
        return True
    halved = 2 if cell.is_complex else 1
    if cell.n <= 4 and cell.operation in _GPU_SHARES_UP_TO_4:
        return timing.limit / timing.shoal >= _GPU_SHARES_UP_TO_4[cell.operation] / halved
    if cell.operation == "qr" and band == 0:  # 2.5 times R's time, for 1.5 times its bytes
        return timing.limit / timing.shoal >= (0.6 if cell.is_complex else 0.85) * 1.5 / 2.5
    multiple = (*_GPU_MULTIPLES.get(cell.operation, (1, 1, 1, 1)), 0)[band]
    return multiple is not None and timing.speedup >= max(multiple / halved, min(multiple, 1))


def cpu_band(timings: Sequence[Timing]) -> tuple[float, float]:
    """Return the geometric mean of one band's speed-ups, and its target."""
    cell = timings[0].cell
    multiples: tuple[float, ...] = (1, 1, 1, 1)
    if cell.operation == "matmul":
        multiples = _CPU_PRODUCT_MULTIPLES
    elif cell.operation in ("inv", "solve", "det", "cholesky", "qr"):
        multiples = _CPU_MULTIPLES
    elif cell.operation in ("eigh", "svd", "lstsq", "pinv"):
        multiples = _CPU_ITERATIVE_MULTIPLES
    target = (*multiples, 0)[bisect_left(CPU_BANDS, cell.n)]
    target = max(target / (2 if cell.is_complex else 1), min(target, 1))
    return statistics.geometric_mean(timing.speedup for timing in timings), target
