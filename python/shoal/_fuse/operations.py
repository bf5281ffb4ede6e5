"""The library's operations that a body can call, by their names in include/shoal/fused."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import shoal


class Operation(NamedTuple):
    type: str
    """Its struct, in namespace shoal::op."""

    function: Callable[..., Any]
    """The same for batches. It takes `check` and `info`."""


def _lu_solve(lu: Any, piv: Any, b: Any, **keywords: Any) -> Any:
    return shoal.lu_solve((lu, piv[..., 0]), b, **keywords)


def _lstsq(a: Any, b: Any, **keywords: Any) -> Any:
    """A body always gets residuals, even where they mean nothing."""
    x, residuals, rank, s = shoal.lstsq(a, b, **keywords)
    return x, residuals if residuals.shape[-1] > 0 else x[..., 0, :].real, rank, s


def _generalised(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda a, b, **keywords: function(a, b=b, **keywords)


OPERATIONS = {
    "inv": Operation("Inv", shoal.inv),
    "det": Operation("Det", shoal.det),
    "slogdet": Operation("Slogdet", shoal.slogdet),
    "solve": Operation("Solve", shoal.solve),
    "lu_factor": Operation("LuFactor", shoal.lu_factor),
    **{f"lu_solve<{t}>": Operation(f"LuSolve<{t}>", partial(_lu_solve, trans=t)) for t in range(3)},
    "cholesky": Operation("Cholesky", shoal.cholesky),
    "solve_positive": Operation("SolvePositive", partial(shoal.solve, assume_a="pos", lower=True)),
    "cho_solve": Operation("ChoSolve", lambda c, b, **rest: shoal.cho_solve((c, True), b, **rest)),
    "solve_lower": Operation("SolveTriangular<true>", partial(shoal.solve_triangular, lower=True)),
    "solve_upper": Operation("SolveTriangular<false>", shoal.solve_triangular),
    "qr": Operation("Qr", shoal.qr),
    "qr<Basis::complete>": Operation("CompleteQr", partial(shoal.qr, mode="complete")),
    "qr_r": Operation("QrR", partial(shoal.qr, mode="r")),
    "lstsq": Operation("Lstsq", _lstsq),
    "pinv": Operation("Pinv", shoal.pinv),
    "eigh": Operation("Eigh", shoal.eigh),
    "eigvalsh": Operation("Eigvalsh", shoal.eigvalsh),
    "generalised_eigh": Operation("GeneralisedEigh", _generalised(shoal.eigh)),
    "generalised_eigvalsh": Operation("GeneralisedEigvalsh", _generalised(shoal.eigvalsh)),
    "svd": Operation("Svd", partial(shoal.svd, full_matrices=False)),
    "svd<Basis::complete>": Operation("FullSvd", shoal.svd),
    "svdvals": Operation("Svdvals", shoal.svdvals),
    "polar": Operation("Polar", shoal.polar),
    "proper_polar": Operation("ProperPolar", partial(shoal.polar, proper=True)),
    **{
        f"funmh<Function::{name}>": Operation("Funmh", partial(shoal.funmh, function=name))
        for name in ("sqrt", "invsqrt", "log", "exp")
    },
    "expm": Operation("Expm", shoal.expm),
}
