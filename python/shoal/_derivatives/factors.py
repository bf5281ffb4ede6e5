"""Derivatives of triangular factorisations."""

from shoal._derivatives.algebra import (
    Array,
    H,
    framework_for,
    from_triangle,
    half_triangle,
    invert_triangle,
    product,
    triangle,
)
from shoal._derivatives.rules import Gradients, rule_for
from shoal._derivatives.systems import join_factors, split_factors


@rule_for("cholesky")
def _cholesky(lower: bool, *, out: Array, g_out: Array) -> Gradients:
    inverse = invert_triangle(out, lower)
    if lower:
        g_a = product(H(inverse), from_triangle(product(H(out), g_out), lower), inverse)
    else:
        g_a = product(inverse, from_triangle(product(g_out, H(out)), lower), H(inverse))
    return {"a": half_triangle(g_a, lower)}


@rule_for("lu_factor")
def _lu_factor(*, lu: Array, piv: Array, g_lu: Array) -> Gradients:
    """Beyond its leading square, a wide matrix is L times more of U, and a tall one more of L."""
    rows, columns = lu.shape[-2:]
    size = min(rows, columns)
    lower, upper = split_factors(lu[..., :size, :size])
    lower_inverse, upper_inverse = invert_triangle(lower, True), invert_triangle(upper, False)
    g_square = g_lu if rows == columns else g_lu[..., :size, :size]
    if columns > size:
        g_rest = product(H(lower_inverse), g_lu[..., size:])
        g_square = g_square - triangle(product(g_rest, H(lu[..., size:])), True, strict=True)
    elif rows > size:
        g_rest = product(g_lu[..., size:, :], H(upper_inverse))
        g_square = g_square - triangle(product(H(lu[..., size:, :]), g_rest), False)
    middle = join_factors(product(H(lower), g_square), product(g_square, H(upper)))
    g_swapped = product(H(lower_inverse), middle, H(upper_inverse))
    if rows != columns:
        g_swapped = framework_for(lu).join([g_swapped, g_rest], -1 if columns > size else -2)
    return {"a": _undo_swaps(g_swapped, piv)}


def _undo_swaps(x: Array, piv: Array) -> Array:
    framework = framework_for(x)
    xp, places = framework.xp, framework.arange(x.shape[-2], x)
    for step in range(piv.shape[-1]):
        other = piv[..., step, None]
        places = xp.where(places == step, other, xp.where(places == other, step, places))
    columns = x.mT
    return framework.take_from_rows(
        columns, xp.broadcast_to(places[..., None, :], columns.shape)
    ).mT
