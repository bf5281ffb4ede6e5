"""Cholesky factors and triangular systems. The keywords are those of `shoal._linalg`."""

from itertools import product

from shoal._linalg import Array, Axes, raising_mask
from shoal._primitive import caller

_CHOLESKY = {lower: caller("cholesky", lower) for lower in (False, True)}
_CHO_SOLVE = {lower: caller("cho_solve", lower) for lower in (False, True)}
_SOLVE_TRIANGULAR = {
    options: caller("solve_triangular", *options)
    for options in product((False, True), range(3), (False, True))
}
_TRANS: dict[object, int] = {0: 0, 1: 1, 2: 2, "N": 0, "T": 1, "C": 2}


def cholesky(
    a: Array,
    *,
    upper: bool = False,
    out: Array | None = None,
    check: bool = True,
    info: Array | None = None,
    axes: Axes = None,
    stream: object = None,
) -> Array:
    """Return L, where `a = L Lᴴ`, for each matrix of `a`, as `numpy.linalg.cholesky` does.

    It reads only the lower triangle. With `upper=True` it reads the upper one and returns Lᴴ. A
    matrix that is not positive definite, or not finite, becomes NaN and raises `LinAlgError`,
    unless `check=False`.
    """
    return _CHOLESKY[not upper]((a,), out, raising_mask(check), info, axes, False, stream)


def cho_solve(
    c_and_lower: tuple[Array, bool],
    b: Array,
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
    """Solve `a @ x = b` given `(cholesky(a), True)`, as `scipy.linalg.cho_solve` does.

    The flag says which triangle holds the factor, and the other is not read. `b` is as for `solve`,
    and failures are as for `solve_triangular`.
    """
    if not isinstance(c_and_lower, tuple | list) or len(c_and_lower) != 2:
        raise TypeError("shoal.cho_solve: c_and_lower must be a pair, such as (cholesky(a), True)")
    c, lower = c_and_lower
    raising = raising_mask(check, check_finite)
    return _CHO_SOLVE[bool(lower)]((c, b), out, raising, info, axes, bool(vector), stream)


def solve_triangular(
    a: Array,
    b: Array,
    trans: int | str = 0,
    lower: bool = False,
    unit_diagonal: bool = False,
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
    """Solve `a @ x = b` with one triangle of `a`, as `scipy.linalg.solve_triangular` does.

    `trans` is 1 or "T" for its transpose, and 2 or "C" for its conjugate transpose. `b` is as for
    `solve`. A zero on the diagonal gives NaN and raises `LinAlgError`, and so does input that is
    not finite, unless `check_finite` is false.
    """
    if trans not in tuple(_TRANS):
        raise ValueError(f"shoal.solve_triangular: trans must be 0, 1 or 2, but is {trans!r}")
    solve = _SOLVE_TRIANGULAR[bool(lower), _TRANS[trans], bool(unit_diagonal)]
    return solve((a, b), out, raising_mask(check, check_finite), info, axes, bool(vector), stream)
