"""Plots the time per matrix against its size: shoal, the best peer, and a plain copy."""

from collections.abc import Sequence
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import FormatStrFormatter, NullFormatter

from bench.cells import Timing
from bench.tables import grouped


def plot(timings: Sequence[Timing], machine: str, path: Path) -> None:
    """Draw a panel for each of the first three operations, in the first type that was timed."""
    dtype = timings[0].cell.dtype
    chosen = [t for t in timings if (t.cell.dtype, t.cell.layout) == (dtype, "contiguous")]
    panels = list(grouped(chosen, lambda timing: timing.cell.operation).items())[:3]

    figure = Figure(figsize=(3.4 * len(panels), 3.3), dpi=120, layout="constrained")
    axes = figure.subplots(1, len(panels), sharey=True, squeeze=False)[0]
    for axis, (operation, row) in zip(axes, panels, strict=True):
        sizes = [timing.cell.n for timing in row]
        axis.loglog(sizes, [t.shoal * t.speedup for t in row], ".-", c="#c2571a", label="best peer")
        axis.loglog(sizes, [t.shoal for t in row], ".-", c="#1666a8", label="shoal")
        axis.loglog(sizes, [t.limit for t in row], "--", c="gray", label="a plain copy")
        axis.set(title=operation, xlabel="n", xticks=[n for n in sizes if n & (n - 1) == 0])
        axis.xaxis.set_minor_formatter(NullFormatter())
        for scale in (axis.xaxis, axis.yaxis):
            scale.set_major_formatter(FormatStrFormatter("%g"))
        axis.grid(alpha=0.25)
    axes[0].set_ylabel("ns per matrix")
    axes[0].legend(frameon=False)
    figure.suptitle(f"{dtype} on {machine}", fontsize="medium")
    figure.savefig(path)
