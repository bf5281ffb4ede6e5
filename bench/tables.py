"""Writes timings as Markdown and CSV. A figure that misses its target is in bold."""

import csv
import itertools
from bisect import bisect_left
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import astuple, replace
from pathlib import Path
from typing import TypeVar

from bench import targets
from bench.cells import Timing

Key = TypeVar("Key", bound=Hashable)


def markdown(header: Sequence[object], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "".join(f"| {' | '.join(map(str, line))} |\n" for line in lines)


def grouped(timings: Iterable[Timing], key: Callable[[Timing], Key]) -> dict[Key, list[Timing]]:
    groups: dict[Key, list[Timing]] = {}
    for timing in timings:
        groups.setdefault(key(timing), []).append(timing)
    return groups


def _number(value: float) -> str:
    return f"{value:.3g}" if value < 1000 else f"{value:,.0f}"


def _flag(text: str, met: bool) -> str:
    return text if met else f"**{text}**"


def _cell(timing: Timing, on_gpu: bool) -> str:
    parts = [_number(timing.shoal)]
    if timing.peers:
        parts.append(f"{timing.speedup:.1f}x")
    if on_gpu:
        parts.append(f"{timing.limit / timing.shoal:.0%}")
    met = not timing.peers or (targets.met_on_gpu(timing) if on_gpu else timing.speedup >= 1)
    return _flag(", ".join(parts), met)


def _sizes(timings: Sequence[Timing], on_gpu: bool) -> str:
    operations = list(grouped(timings, lambda timing: timing.cell.operation))
    rows = [
        [n, *(_cell(timing, on_gpu) for timing in row)]
        for n, row in grouped(timings, lambda timing: timing.cell.n).items()
    ]
    return markdown(["n", *operations], rows)


def _cpu_bands(timings: Sequence[Timing]) -> str:
    def band(timing: Timing) -> int:
        return bisect_left(targets.CPU_BANDS, timing.cell.n)

    def mean(members: Sequence[Timing]) -> str:
        speedup, target = targets.cpu_band(members)
        return _flag(f"{speedup:.1f}x", speedup >= target)

    sizes = [[timing.cell.n for timing in members] for members in grouped(timings, band).values()]
    rows = [
        [*kind, *map(mean, grouped(row, band).values())]
        for kind, row in grouped(timings, lambda t: (t.cell.operation, t.cell.dtype)).items()
    ]
    return markdown(["operation", "type", *(f"n = {min(ns)} to {max(ns)}" for ns in sizes)], rows)


def _layouts(timings: Sequence[Timing]) -> str:
    times = {timing.cell: timing.shoal for timing in timings}

    def ratio(timing: Timing) -> str:
        value = timing.shoal / times[replace(timing.cell, layout="contiguous")]
        return _flag(
            f"{value:.2f}", value <= targets.LAYOUT_RATIO or timing.cell.layout == "sliced"
        )

    others = [timing for timing in timings if timing.cell.layout != "contiguous"]
    sizes = list(grouped(others, lambda timing: timing.cell.n))
    kinds = grouped(others, lambda t: (t.cell.layout, t.cell.operation, t.cell.dtype))
    rows = [[*kind, *map(ratio, row)] for kind, row in sorted(kinds.items())]
    return markdown(["layout", "operation", "type", *(f"n = {n}" for n in sizes)], rows)


def report(timings: Sequence[Timing], on_gpu: bool) -> str:
    """Return a table for each type, and then the CPU's bands and the layouts if they were timed."""
    contiguous = [timing for timing in timings if timing.cell.layout == "contiguous"]
    sections = {
        dtype: _sizes(members, on_gpu)
        for dtype, members in grouped(contiguous, lambda timing: timing.cell.dtype).items()
    }
    if not on_gpu:
        sections["Geometric means"] = _cpu_bands(contiguous)
    if len(contiguous) < len(timings):
        sections["Time against contiguous"] = _layouts(timings)
    return "\n".join(f"### {title}\n\n{table}" for title, table in sections.items())


def write_csv(timings: Sequence[Timing], path: Path) -> None:
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(("operation", "dtype", "n", "layout", "what", "ns_per_matrix"))
        for timing in timings:
            ours = (("shoal", timing.shoal), ("copy", timing.limit))
            for name, value in itertools.chain(ours, timing.peers.items()):
                writer.writerow((*astuple(timing.cell), name, f"{value:.4g}"))
