"""Tries the ways of sharing matrices among GPU threads, and writes src/cuda/tuning_table.hpp."""

import argparse
import itertools
import math
import re
from pathlib import Path

from tqdm import tqdm

from bench import cells, gpu
from bench.cells import Cell
from shoal import _core

Tuning = tuple[int, int, int]
"""Team size, threads per block and register cap, as in `cuda::Tuning`."""

_HELD = {"qr_r": 1, "qr": 1, "eigh": 1, "svd": 2}
"""The matrices that each decomposition keeps in registers. Its team is at most a warp."""

OPERATIONS = ("inv", "solve", "det", "lu_factor", "cholesky", *_HELD)

SIZES = (4, 6, 8, 10, 12, 14, 16, 20, 24, 28, 32, 40, 48, 56, 64)
"""Each stands for those down to the one before: members hold as many rows throughout."""

TABLE = Path("src/cuda/tuning_table.hpp")

IN_MEMORY = (0, 0, 0)

REGISTER_CAPS = (64, 72, 80, 96, 128, 168)
"""The most registers with which each further warp fits on a quarter of a multiprocessor."""

HEADER = """\
// The fastest way to share a matrix among threads, as bench/tune.py measured it on this GPU:
// {gpu}.
// A row serves the sizes after the row before it. Larger matrices are held in memory.
#pragma once

#include "cuda/tuning.hpp"

namespace shoal::cuda {{

// Operation, type, largest size, {{team size, threads per block, register cap}}.
inline constexpr TuningRow tuning_table[] = {{
{rows}
}};

}}  // namespace shoal::cuda
"""


def candidates(cell: Cell) -> list[Tuning]:
    """Return the teams that fit the matrix in registers without leaving many threads idle."""
    found = [IN_MEMORY] if cell.n > (16 if cell.dtype == "complex128" else 32) else []
    for team in (1, 2, 4, 8, 16, 32, 64):
        rows = math.ceil(cell.n / team)
        words = _HELD.get(cell.operation, 1) * rows * cell.n * cell.itemsize // 4
        if team == 1:
            fits = words <= 170
        elif cell.operation in _HELD:
            fits = (
                team <= 32
                and 32 <= words <= (200 if team >= 16 else 160)
                and rows * team < 1.7 * cell.n
            )
        else:
            most = 200 if rows == 1 or team == 32 else 160
            fits = 24 <= words <= most and rows <= 5 and rows * team < 1.7 * cell.n
        if fits:
            threads = 64 if team == 1 else max(team, 32)
            caps = [cap for cap in REGISTER_CAPS if cap >= words + 36 and team > 1][:1]
            found += [(team, threads, cap) for cap in (0, *caps)]
            if cell.operation == "svd" and cell.n > 8:  # a block's warps fetch code together
                found += [(team, 128, 0), (team, 192, 168), (team, 256, 0)]
            if cell.operation in ("eigh", "svd") and len({t[0] for t in found} - {0}) == 2:
                break  # one member runs the iteration, so larger teams only add idle ones
    return found


def choose(times: dict[Tuning, float], previous: Tuning | None) -> Tuning:
    """Return the fastest, unless the previous row's choice or a plainer one is as good."""
    near = [tuning for tuning, time in times.items() if time <= 1.02 * min(times.values())]
    return min(near, key=lambda tuning: (tuning != previous, tuning[2] != 0, times[tuning]))


def table_rows(times: dict[Cell, dict[Tuning, float]]) -> list[str]:
    rows = []
    for (operation, dtype), group in itertools.groupby(
        times, lambda cell: (cell.operation, cell.dtype)
    ):
        chosen: list[tuple[int, Tuning]] = []
        for cell in group:
            previous = chosen[-1][1] if chosen else None
            tuning = choose(times[cell], previous)
            if tuning == IN_MEMORY:
                break
            chosen[len(chosen) - (tuning == previous) :] = [(cell.n, tuning)]
        rows += [
            f'    {{"{operation}", DType::{dtype}, {n}, {{{team}, {threads}, {cap}}}}},'
            for n, (team, threads, cap) in chosen
        ]
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.tune", description=__doc__)
    parser.add_argument("--operations", nargs="+", choices=OPERATIONS, default=OPERATIONS)
    parser.add_argument("--output", type=Path, default=TABLE)
    options = parser.parse_args()

    chosen = itertools.starmap(Cell, itertools.product(options.operations, cells.DTYPES, SIZES))
    trials = [(cell, tuning) for cell in chosen for tuning in candidates(cell)]

    def compile_trial(trial: tuple[Cell, Tuning]) -> None:
        _core.override_tuning(trial[1])
        gpu.warm_up(trial[0])

    gpu.compile_in_parallel(sorted(trials, key=lambda trial: -trial[0].n), compile_trial)
    times: dict[Cell, dict[Tuning, float]] = {}
    for cell, tuning in tqdm(trials, "timing", disable=None):
        _core.override_tuning(tuning)
        times.setdefault(cell, {})[tuning] = gpu.time_shoal(cell, repeats=3)
    for cell, measured in times.items():
        print(cell, *(f"{tuning}: {time:.4g}" for tuning, time in measured.items()), sep="; ")
    old_rows = re.findall(r'^( +{"(\w+)".*)', TABLE.read_text(), re.MULTILINE)
    rows = [row for row, name in old_rows if name not in options.operations] + table_rows(times)
    options.output.write_text(HEADER.format(gpu=gpu.describe(), rows="\n".join(rows)))


if __name__ == "__main__":
    main()
