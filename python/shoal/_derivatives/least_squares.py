"""Derivatives of QR factors, pseudoinverses and least squares.

The last two hold the rank constant: where it changes, they jump.
"""

from typing import Any

from shoal._derivatives.algebra import (
    Array,
    H,
    adjoint,
    framework_for,
    from_triangle,
    invert_triangle,
    namespace,
    product,
    run,
    total,
)
from shoal._derivatives.rules import Gradients, rule_for
from shoal._derivatives.spectra import svdvals


def _of_upright(q: Array, r: Array, g_q: Array | None, g_r: Array | None) -> Array:
    """Return the gradient of `q r`, whose `r` is square."""
    middle = total(
        None if g_r is None else product(g_r, H(r)),
        None if g_q is None else product(H(q), g_q, negated=True),
    )
    inner = total(g_q, product(q, from_triangle(middle, lower=False)))
    return product(inner, H(invert_triangle(r, lower=False)))


@rule_for("qr")
def _qr(_complete: bool, *, q: Array, r: Array, g_q: Array | None, g_r: Array | None) -> Gradients:
    rows, columns = r.shape[-2:]
    if rows > columns:
        if g_q is not None:
            raise NotImplementedError(
                "shoal.qr: the extra columns of a tall matrix's complete Q are arbitrary, and have "
                "no derivative. Pass mode='reduced'."
            )
        assert g_r is not None
        q, r, g_r = q[..., :columns], r[..., :columns, :], g_r[..., :columns, :]
    if rows >= columns:
        return {"a": _of_upright(q, r, g_q, g_r)}

    # Beyond its leading square, a wide matrix is Q times more of R.
    g_r = namespace(r).zeros_like(r) if g_r is None else g_r
    g_rest = product(q, g_r[..., rows:])
    g_q = total(g_q, product(q, product(r[..., rows:], H(g_r[..., rows:]))))
    g_square = _of_upright(q, r[..., :rows], g_q, g_r[..., :rows])
    return {"a": framework_for(r).join([g_square, g_rest], -1)}


@rule_for("qr_r")
def _qr_r(*, a: Array, g_r: Array) -> Gradients:
    q, r = run("qr", (False,), a)
    return _qr(False, q=q, r=r, g_q=None, g_r=g_r)


@rule_for("pinv")
def _pinv(cutoff: Any, *, a: Array, out: Array, g_out: Array) -> Gradients:
    if a.shape[-2] < a.shape[-1]:  # so that no product is a square of the longer side
        return {
            "a": adjoint(_pinv(cutoff, a=adjoint(a), out=adjoint(out), g_out=adjoint(g_out))["a"])
        }
    x = out
    of_range = product(H(g_out), product(x, H(x)))
    of_kernel = product(H(x), product(x, H(g_out)))
    return {
        "a": product(H(x), product(g_out, H(x)), negated=True)
        + (of_range - product(a, product(x, of_range)))
        + (of_kernel - product(of_kernel, product(x, a)))
    }


@rule_for("lstsq")
def _lstsq(
    cutoff: Any,
    *,
    a: Array,
    b: Array,
    x: Array,
    g_x: Array | None,
    g_residuals: Array | None,
    g_s: Array | None,
) -> Gradients:
    g_a, g_b = [], []
    misfit = b - product(a, x)
    if g_x is not None:
        inverse = run("pinv", (cutoff,), a)
        y = product(H(inverse), g_x)
        in_kernel = g_x - product(inverse, product(a, g_x))
        g_b.append(y)
        g_a.append(product(misfit, H(product(inverse, y))) - product(y, H(x)))
        g_a.append(product(product(H(inverse), x), H(in_kernel)))
    if g_residuals is not None and a.shape[-2] > a.shape[-1]:
        g_b.append(2 * misfit * g_residuals[..., None, :])
        g_a.append(product(g_b[-1], H(x), negated=True))
    if g_s is not None:
        g_a.append(svdvals(a=a, g_s=g_s)["a"])
    return {"a": total(*g_a), "b": total(*g_b)}
