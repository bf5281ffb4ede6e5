"""QR, eigenvalues and the SVD. The keywords are those of `shoal._linalg`.

Vectors follow one sign rule: in each eigenvector, and each row of `Vh`, the entry of largest
modulus is real and positive. Moduli within a thousandth of each other tie, and the first counts.
"""

from typing import Any, NamedTuple

from shoal._linalg import Array, Axes, raising_mask
from shoal._primitive import caller

_QR = {
    "reduced": caller("qr", False),
    "complete": caller("qr", True),
    "r": caller("qr_r"),
}
_EIGH = {
    (name, count, lower): caller(name if count == 1 else f"generalised_{name}", lower)
    for name in ("eigh", "eigvalsh")
    for count in (1, 2)
    for lower in (False, True)
}
_SVD = {False: caller("svd", False), True: caller("svd", True)}
_SVDVALS = caller("svdvals")


class QRResult(NamedTuple):
    """A matrix as `Q @ R`."""

    Q: Array
    R: Array


class EighResult(NamedTuple):
    """Eigenvalues in ascending order, and their vectors as columns."""

    eigenvalues: Array
    eigenvectors: Array


class SVDResult(NamedTuple):
    """A matrix as `U @ diag(S) @ Vh`, with `S` in descending order."""

    U: Array
    S: Array
    Vh: Array


def qr(
    a: Array,
    mode: str = "reduced",
    *,
    out: tuple[Array, Array] | Array | None = None,
    check: bool = True,
    info: Array | None = None,
    axes: Axes = None,
    stream: object = None,
) -> QRResult | Any:
    """Factor each matrix of `a`, `(..., m, n)`, as `numpy.linalg.qr` does, with the same signs.

    `mode` is "reduced", "complete", or "r" for R alone. No matrix fails, so it never waits for a
    GPU. One that is not finite becomes NaN.
    """
    if mode not in tuple(_QR):
        raise ValueError(f"shoal.qr: mode must be 'reduced', 'complete' or 'r', but is {mode!r}")
    results = _QR[mode]((a,), out, raising_mask(check), info, axes, False, stream)
    return results if mode == "r" else QRResult(*results)


def reads_lower(function: str, uplo: str, lower: bool | None = None) -> bool:
    """Return whether NumPy's keyword, or else SciPy's, names the lower triangle."""
    if uplo not in ("L", "U", "l", "u"):
        raise ValueError(f"shoal.{function}: UPLO must be 'L' or 'U', but is {uplo!r}")
    if lower and uplo in "Uu":
        raise ValueError(f"shoal.{function}: UPLO='U' and lower=True name different triangles")
    return uplo in "Ll" if lower is None else bool(lower)


def _pencil(function: str, a: Array, b: Array | None, uplo: object) -> tuple[Array, ...]:
    if not isinstance(uplo, str):
        raise TypeError(f"shoal.{function}: the second argument is UPLO. Pass a matrix as b=.")
    return (a,) if b is None else (a, b)


def eigh(
    a: Array,
    UPLO: str = "L",  # noqa: N803
    *,
    b: Array | None = None,
    lower: bool | None = None,
    eigvals_only: bool = False,
    out: tuple[Array, Array] | Array | None = None,
    check: bool = True,
    info: Array | None = None,
    axes: Axes = None,
    stream: object = None,
) -> EighResult | Any:
    """Diagonalise each Hermitian matrix of `a`, `(..., n, n)`, as `numpy.linalg.eigh` does.

    It reads only the triangle that `UPLO`, or SciPy's `lower`, names. With `b`, it solves
    `a @ v = w * b @ v` as `scipy.linalg.eigh` does, with `vᴴ b v = I`, and a `b` that is not
    positive definite fails. So does a matrix that is not finite.
    """
    inputs = _pencil("eigh", a, b, UPLO)
    run = _EIGH[
        "eigvalsh" if eigvals_only else "eigh", len(inputs), reads_lower("eigh", UPLO, lower)
    ]
    results = run(inputs, out, raising_mask(check), info, axes, False, stream)
    return results if eigvals_only else EighResult(*results)


def eigvalsh(
    a: Array,
    UPLO: str = "L",  # noqa: N803
    *,
    b: Array | None = None,
    lower: bool | None = None,
    out: Array | None = None,
    check: bool = True,
    info: Array | None = None,
    axes: Axes = None,
    stream: object = None,
) -> Array:
    """Return the eigenvalues that `eigh` would, without the work of finding the vectors."""
    inputs = _pencil("eigvalsh", a, b, UPLO)
    run = _EIGH["eigvalsh", len(inputs), reads_lower("eigvalsh", UPLO, lower)]
    return run(inputs, out, raising_mask(check), info, axes, False, stream)


def svd(
    a: Array,
    full_matrices: bool = True,
    compute_uv: bool = True,
    hermitian: bool = False,  # noqa: ARG001
    *,
    out: tuple[Array, Array, Array] | Array | None = None,
    check: bool = True,
    info: Array | None = None,
    axes: Axes = None,
    stream: object = None,
) -> SVDResult | Any:
    """Decompose each matrix of `a`, `(..., m, n)`, as `numpy.linalg.svd` does.

    `hermitian` is a hint that changes nothing: the whole matrix is read. A matrix that is not
    finite becomes NaN and raises `LinAlgError`, unless `check=False`.
    """
    run = _SVD[bool(full_matrices)] if compute_uv else _SVDVALS
    results = run((a,), out, raising_mask(check), info, axes, False, stream)
    return SVDResult(*results) if compute_uv else results


def svdvals(
    x: Array,
    *,
    out: Array | None = None,
    check: bool = True,
    info: Array | None = None,
    axes: Axes = None,
    stream: object = None,
) -> Array:
    """Return the singular values that `svd` would, without the work of finding the vectors."""
    return _SVDVALS((x,), out, raising_mask(check), info, axes, False, stream)
