"""Tries every way of sharing matrices among GPU threads, for the table in src/cuda/tuning.cpp."""

import argparse
import csv
import itertools
import math
from pathlib import Path

from tqdm import tqdm

from bench import cells, gpu
from bench.cells import Cell
from shoal import _core

Tuning = tuple[int, int, int, int]
"""Team size, threads per block, passes and blocks per multiprocessor, as in `cuda::Tuning`."""


def candidates(cell: Cell, block_sizes: list[int]) -> list[Tuning]:
    """Return the teams that fit the matrix in registers without leaving most threads idle."""
    words = cell.itemsize // 4 * cell.n
    teams = [
        team
        for team in (1, 2, 4, 8, 16, 32, 64)
        if team < 2 * cell.n
        and math.ceil(cell.n / team) * words <= 200
        and (team == 1 or math.ceil(cell.n / team) * words >= 16)
        and (team == 1 or math.ceil(cell.n / team) <= 6)
    ]
    return sorted({(team, team if team > 32 else threads, 0, 0) for team in teams for threads in block_sizes})


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.tune", description=__doc__)
    parser.add_argument("--operations", nargs="+", default=("inv", "solve", "det", "lu_factor"))
    parser.add_argument("--dtypes", nargs="+", default=cells.DTYPES)
    parser.add_argument("--sizes", nargs="+", type=int, default=range(1, 65))
    parser.add_argument("--threads", nargs="+", type=int, default=(32, 64, 128))
    parser.add_argument("--output", type=Path, default=Path("tuning.csv"))
    options = parser.parse_args()

    chosen = itertools.starmap(Cell, itertools.product(options.operations, options.dtypes, options.sizes))
    trials = [(cell, tuning) for cell in chosen for tuning in candidates(cell, options.threads)]

    def compile_trial(trial: tuple[Cell, Tuning]) -> None:
        _core.override_tuning(trial[1])
        gpu.warm_up(trial[0])

    gpu.compile_in_parallel(trials, compile_trial)
    with options.output.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(("operation", "dtype", "n", "team", "threads", "passes", "blocks", "ns"))
        for cell, tuning in tqdm(trials, "timing", disable=None):
            _core.override_tuning(tuning)
            writer.writerow((cell.operation, cell.dtype, cell.n, *tuning, f"{gpu.time_shoal(cell, 3):.4g}"))


if __name__ == "__main__":
    main()
