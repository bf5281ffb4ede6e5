"""Least squares and pseudoinverses. The keywords are those of `shoal._linalg`.

Singular values up to a cutoff times the largest count as zero. By default the cutoff is
`max(m, n) * eps` in double precision, and `4 * min(m, n) * eps` in single.
"""

from typing import NamedTuple

from shoal._linalg import Array, Axes, raising_mask
from shoal._primitive import caller


class LstsqResult(NamedTuple):
    """The solutions, their squared residuals, and each matrix's rank and singular values."""

    x: Array
    residuals: Array
    rank: Array
    s: Array


def _as_cutoff(function: str, value: float | None) -> float | None:
    if getattr(value, "ndim", 0) != 0 or isinstance(value, str | list | tuple):
        raise TypeError(f"shoal.{function}: the cutoff must be one number, for the whole batch")
    return None if value is None else float(value)


def lstsq(
    a: Array,
    b: Array,
    rcond: float | None = None,
    *,
    vector: bool = False,
    out: tuple[Array | None, ...] | None = None,
    check: bool = True,
    info: Array | None = None,
    axes: Axes = None,
    stream: object = None,
) -> LstsqResult:
    """Find the shortest `x` that minimises `|a @ x - b|`, as `numpy.linalg.lstsq` does.

    `a` is `(..., m, n)` and `b` is as for `solve`; the batches broadcast. `residuals` is
    `(..., k)` if m > n, whatever the rank, and otherwise `(..., 0)`. A negative `rcond` stands for
    eps. Input that is not finite gives NaN and raises `LinAlgError`, unless `check=False`.
    """
    run = caller("lstsq", _as_cutoff("lstsq", rcond))
    return LstsqResult(*run((a, b), out, raising_mask(check), info, axes, bool(vector), stream))


def pinv(
    a: Array,
    rcond: float | None = None,
    hermitian: bool = False,  # noqa: ARG001
    *,
    rtol: float | None = None,
    out: Array | None = None,
    check: bool = True,
    info: Array | None = None,
    axes: Axes = None,
    stream: object = None,
) -> Array:
    """Return the pseudoinverse of each matrix of `a`, `(..., m, n)`, as `numpy.linalg.pinv` does.

    `rcond` and `rtol` are two names for the cutoff. `hermitian` and failures are as for `svd`.
    """
    if rcond is not None and rtol is not None:
        raise ValueError("shoal.pinv: rcond and rtol are the same thing, so pass only one")
    run = caller("pinv", _as_cutoff("pinv", rtol if rcond is None else rcond))
    return run((a,), out, raising_mask(check), info, axes, False, stream)
