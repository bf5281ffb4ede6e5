"""Inverses, linear systems, determinants and LU factors.

Every function takes a batch of matrices, `(..., n, n)`, from any array library, runs where the
data is, and returns that library's arrays. They share these keywords:

    out      The array to fill, or a tuple of them. It may be an input.
    check    Raise `LinAlgError` if a matrix fails. Without it, a GPU call returns at once.
    info     An int32 array of the batch's shape that receives each matrix's status: 0 for
             success, k > 0 if pivot k fails, -1 for input that is not finite, and -2 for an
             iteration that did not converge.
    axes     Where the matrix axes are: a pair for all operands, or a list as for a NumPy gufunc.
    stream   The CUDA stream to run on. The default is the current one of the arrays' library.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

from shoal import _core
from shoal._primitive import caller

Array: TypeAlias = Any
"""An array with DLPack, the CUDA Array Interface or the buffer protocol, or nested lists."""

Axes: TypeAlias = Sequence[int | Sequence[int]] | None

_EVERY_FAILURE = ~0

_INV = caller("inv")
_SOLVE = caller("solve", False)
_SOLVE_POSITIVE = {lower: caller("solve_positive", lower) for lower in (False, True)}
_DET = caller("det")
_SLOGDET = caller("slogdet")
_LU_FACTOR = caller("lu_factor")
_LU_SOLVE = {trans: caller("lu_solve", trans) for trans in range(3)}


class SlogdetResult(NamedTuple):
    """A determinant as `sign * exp(logabsdet)`."""

    sign: Array
    logabsdet: Array


def raising_mask(check: bool, check_finite: bool = True) -> int:
    """Return the kinds of failure that a call raises."""
    if not check:
        return 0
    return _EVERY_FAILURE if check_finite else _EVERY_FAILURE & ~_core.NOT_FINITE


def inv(
    a: Array,
    *,
    out: Array | None = None,
    check: bool = True,
    info: Array | None = None,
    axes: Axes = None,
    stream: object = None,
) -> Array:
    """Invert each matrix of `a`, `(..., n, n)`, as `numpy.linalg.inv` does.

    A singular matrix becomes NaN and raises `LinAlgError`, unless `check=False`. One that is not
    finite becomes NaN and does not raise. `out=a` inverts in place.
    """
    return _INV((a,), out, _EVERY_FAILURE if check else 0, info, axes, False, stream)


def solve(
    a: Array,
    b: Array,
    *,
    lower: bool = False,
    assume_a: str | None = None,
    vector: bool = False,
    out: Array | None = None,
    check: bool = True,
    info: Array | None = None,
    axes: Axes = None,
    stream: object = None,
) -> Array:
    """Solve `a @ x = b` for each matrix of `a`, `(..., n, n)`, as `numpy.linalg.solve` does.

    `b` is one vector `(n,)` or matrices `(..., n, k)`; with `vector=True` it is a batch of vectors
    `(..., n)`. The batches broadcast. Failures are as for `inv`.

    `assume_a="pos"` solves by Cholesky, and fails unless the matrix is positive definite. As in
    SciPy, it reads only the upper triangle, or with `lower=True` only the lower one.
    """
    raising = _EVERY_FAILURE if check else 0
    if assume_a in ("pos", "positive definite"):
        return _SOLVE_POSITIVE[bool(lower)]((a, b), out, raising, info, axes, bool(vector), stream)
    if assume_a not in (None, "gen", "general"):
        raise ValueError(f"shoal.solve: assume_a must be 'gen' or 'pos', but is {assume_a!r}")
    return _SOLVE((a, b), out, raising, info, axes, bool(vector), stream)


def det(
    a: Array,
    *,
    out: Array | None = None,
    check: bool = True,
    info: Array | None = None,
    axes: Axes = None,
    stream: object = None,
) -> Array:
    """Return the determinant of each matrix of `a`, `(..., n, n)`, as `numpy.linalg.det` does.

    It overflows only if the determinant itself does. No matrix fails, so it never waits for a GPU.
    """
    return _DET((a,), out, _EVERY_FAILURE if check else 0, info, axes, False, stream)


def slogdet(
    a: Array,
    *,
    out: tuple[Array, Array] | None = None,
    check: bool = True,
    info: Array | None = None,
    axes: Axes = None,
    stream: object = None,
) -> SlogdetResult:
    """Return each determinant's sign and logarithm, as `numpy.linalg.slogdet` does.

    A singular matrix gives `(0, -inf)`. No matrix fails, so it never waits for a GPU.
    """
    sign, log = _SLOGDET((a,), out, raising_mask(check), info, axes, False, stream)
    return SlogdetResult(sign, log)


def lu_factor(
    a: Array,
    overwrite_a: bool = False,  # noqa: ARG001
    check_finite: bool = True,
    *,
    out: tuple[Array, Array] | None = None,
    check: bool = True,
    info: Array | None = None,
    axes: Axes = None,
    stream: object = None,
) -> tuple[Array, Array]:
    """Factor each matrix of `a`, `(..., m, n)`, as `scipy.linalg.lu_factor` does.

    Returns `(lu, piv)`: L below the diagonal and U on and above it, and int32 pivots
    `(..., min(m, n))` that say row i was swapped with row `piv[i]`. A singular matrix gets valid
    factors and a positive `info`. One that is not finite becomes NaN and raises `LinAlgError`,
    unless `check` or `check_finite` is false. `a` is never overwritten, except by `out=(a, None)`.
    """
    raising = raising_mask(check, check_finite)
    lu, piv = _LU_FACTOR((a,), out, raising, info, axes, False, stream)
    return lu, piv


def lu_solve(
    lu_and_piv: tuple[Array, Array],
    b: Array,
    trans: int = 0,
    overwrite_b: bool = False,  # noqa: ARG001
    check_finite: bool = True,
    *,
    vector: bool = False,
    out: Array | None = None,
    check: bool = True,
    info: Array | None = None,
    axes: Axes = None,
    stream: object = None,
) -> Array:
    """Solve `a @ x = b` given `lu_factor(a)`, as `scipy.linalg.lu_solve` does.

    `trans` is 0 for `a`, 1 for its transpose and 2 for its conjugate transpose. `b` is as for
    `solve`, and is never overwritten, except by `out=b`. Singular factors give NaN and raise
    `LinAlgError`, and so does input that is not finite, unless `check_finite` is false. A pivot out
    of range raises `ValueError`; with `check=False` it gives NaN and an `info` of -3.
    """
    if not isinstance(lu_and_piv, tuple | list) or len(lu_and_piv) != 2:
        raise TypeError("shoal.lu_solve: lu_and_piv must be the pair that lu_factor returns")
    if trans not in (0, 1, 2):
        raise ValueError(f"shoal.lu_solve: trans must be 0, 1 or 2, but is {trans!r}")
    raising = raising_mask(check, check_finite)
    inputs = (*lu_and_piv, b)
    return _LU_SOLVE[trans](inputs, out, raising, info, axes, bool(vector), stream)
