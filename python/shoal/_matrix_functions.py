"""The polar decomposition and functions of matrices. The keywords are those of `shoal._linalg`."""

from shoal._decompositions import reads_lower
from shoal._linalg import Array, Axes, raising_mask
from shoal._primitive import caller

_EXPM = caller("expm")
_FUNCTIONS = ("sqrt", "invsqrt", "log", "exp")


def polar(
    a: Array,
    side: str = "right",
    *,
    proper: bool = False,
    out: tuple[Array, Array] | None = None,
    check: bool = True,
    info: Array | None = None,
    axes: Axes = None,
    stream: object = None,
) -> tuple[Array, Array]:
    """Return `(u, p)`, where `a = u @ p`, or `p @ u` on the left, as `scipy.linalg.polar` does.

    With `proper=True`, `a` must be real and square, and `u` is the nearest rotation: where the
    determinant is negative, the least eigenvalue of `p` is too. Failures are as for `svd`.
    """
    if side not in ("right", "left"):
        raise ValueError(f"shoal.polar: side must be 'right' or 'left', but is {side!r}")
    run = caller("polar", side == "left", bool(proper))
    u, p = run((a,), out, raising_mask(check), info, axes, False, stream)
    return u, p


def funmh(
    a: Array,
    function: str,
    UPLO: str = "L",  # noqa: N803
    *,
    out: Array | None = None,
    check: bool = True,
    info: Array | None = None,
    axes: Axes = None,
    stream: object = None,
) -> Array:
    """Apply "sqrt", "invsqrt", "log" or "exp" to each Hermitian matrix of `a`, `(..., n, n)`.

    It reads only the triangle that `UPLO` names. A matrix fails if it is not finite, or for
    "invsqrt" and "log" not positive definite, or for "sqrt" negative by more than rounding.
    """
    if function not in _FUNCTIONS:
        names = ", ".join(map(repr, _FUNCTIONS))
        raise ValueError(f"shoal.funmh: function must be one of {names}, but is {function!r}")
    run = caller("funmh", function, reads_lower("funmh", UPLO))
    return run((a,), out, raising_mask(check), info, axes, False, stream)


def expm(
    A: Array,  # noqa: N803
    *,
    out: Array | None = None,
    check: bool = True,
    info: Array | None = None,
    axes: Axes = None,
    stream: object = None,
) -> Array:
    """Return the exponential of each matrix of `A`, `(..., n, n)`, as `scipy.linalg.expm` does.

    A matrix that is not finite becomes NaN and raises `LinAlgError`, unless `check=False`.
    """
    return _EXPM((A,), out, raising_mask(check), info, axes, False, stream)
