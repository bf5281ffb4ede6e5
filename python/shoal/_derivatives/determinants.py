"""Derivatives of determinants."""

from shoal._derivatives.algebra import (
    Array,
    adjoint,
    cast_like,
    constant,
    framework_for,
    identity,
    is_complex,
    largest_modulus,
    namespace,
    on_diagonal,
    run,
    total,
)
from shoal._derivatives.rules import Gradients, rule_for


@rule_for("det")
def _det(*, a: Array, g_out: Array) -> Gradients:
    """The cofactors are det(a) times an inverse, which is accurate however small the pivots are.

    So a singular matrix has them too, once its zero pivots are as large as a rounding error.
    """
    xp = namespace(a)
    lu, piv = run("lu_factor", (), a)
    nudge = xp.clip(
        largest_modulus(constant(a)) * xp.finfo(a.dtype).eps, min=xp.finfo(a.dtype).tiny
    )
    lu = xp.where(on_diagonal(lu) & (lu == 0), nudge, lu)
    swapped = piv != framework_for(a).arange(a.shape[-1], a)
    det = run("det", (), xp.triu(lu)) * cast_like(1 - 2 * (swapped.sum(axis=-1) % 2), a)
    cofactors = run("lu_solve", (2,), lu, piv, identity(a)) * det.conj()[..., None, None]
    return {"a": cofactors * g_out[..., None, None]}


@rule_for("slogdet")
def _slogdet(
    *, a: Array, sign: Array, g_sign: Array | None, g_logabsdet: Array | None
) -> Gradients:
    if g_sign is not None:
        g_sign = (
            1j * (g_sign * sign.conj()).imag if is_complex(a) else namespace(a).zeros_like(sign)
        )
    return {"a": adjoint(run("inv", (), a)) * total(g_sign, g_logabsdet)[..., None, None]}
