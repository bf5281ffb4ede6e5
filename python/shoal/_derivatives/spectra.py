"""Derivatives of eigenvalues, singular values and their vectors.

Those of the values divide by nothing. Those of the vectors divide by the gaps between values, so
where two are equal, and the vectors have no derivative, they are not finite.
"""

from shoal._derivatives.algebra import (
    Array,
    H,
    adjoint,
    cast_like,
    framework_for,
    identity,
    is_complex,
    namespace,
    on_diagonal,
    onto_triangle,
    outside,
    product,
    run,
    total,
)
from shoal._derivatives.rules import Gradients, rule_for

_TIE = 0.998
"""The sign rule takes the first entry whose squared modulus is this near the largest."""


def _column_products(x: Array, y: Array) -> Array:
    return (x.conj() * y).sum(axis=-2, keepdims=True)


def _through_sign_rule(v: Array, g_phases: Array) -> Array:
    """Return what `v` adds to its cotangent by turning each column to keep one entry real."""
    framework = framework_for(v)
    xp, fixed = framework.xp, framework.constant(v)
    enough = _TIE * xp.amax(abs(fixed) ** 2, axis=-2, keepdims=True)
    merit = xp.where((fixed.imag == 0) & (fixed.real > 0), xp.minimum(fixed.real**2, enough), 0)
    is_chosen = framework.arange(v.shape[-2], v)[:, None] == xp.argmax(
        merit, axis=-2, keepdims=True
    )
    entries = xp.where(is_chosen, v.real, 0).sum(axis=-2, keepdims=True)
    return xp.where(is_chosen, -1j * (g_phases / entries), 0)


def _over(x: Array, divisors: Array, diagonal: Array | None = None) -> Array:
    """Divide the entries that are off the diagonal, and put another vector, or zeros, on it."""
    xp, is_diagonal = namespace(x), on_diagonal(x)
    quotients = x / xp.where(is_diagonal, 1, divisors)
    entries = 0 if diagonal is None else cast_like(diagonal[..., None], x)
    return xp.where(is_diagonal, entries, quotients)


def _weighted(left: Array, weights: Array, right: Array) -> Array:
    return product(left * weights[..., None, :], right)


def _in_eigenbasis(w: Array, v: Array, g_w: Array | None, g_v: Array) -> tuple[Array, Array]:
    """Return Vᴴ times the cotangent of V, and the X for which the matrix's gradient is V X Vᴴ."""
    if is_complex(v) and v.shape[-1] > 0:
        g_v = g_v + _through_sign_rule(v, _column_products(v, g_v).imag)
    overlaps = product(H(v), g_v)
    return overlaps, _over(overlaps, w[..., None, :] - w[..., None], g_w)


@rule_for("eigh")
def _eigh(lower: bool, *, w: Array, v: Array, g_w: Array | None, g_v: Array | None) -> Gradients:
    if g_v is None:
        return {"a": onto_triangle(_weighted(v, g_w, H(v)), lower)}
    _, middle = _in_eigenbasis(w, v, g_w, g_v)
    return {"a": onto_triangle(product(v, middle, H(v)), lower)}


@rule_for("eigvalsh")
def _eigvalsh(lower: bool, *, a: Array, g_w: Array) -> Gradients:
    w, v = run("eigh", (lower,), a)
    return _eigh(lower, w=w, v=v, g_w=g_w, g_v=None)


@rule_for("generalised_eigh")
def _generalised_eigh(
    lower: bool, *, w: Array, v: Array, g_w: Array | None, g_v: Array | None
) -> Gradients:
    if g_v is None:
        g_a, g_b = _weighted(v, g_w, H(v)), _weighted(v, -w * g_w, H(v))
    else:
        overlaps, middle = _in_eigenbasis(w, v, g_w, g_v)
        lengths = overlaps.real * (identity(v.real) / 2)
        g_a = product(v, middle, H(v))
        g_b = product(v, middle * w[..., None, :] + lengths, H(v), negated=True)
    return {"a": onto_triangle(g_a, lower), "b": onto_triangle(g_b, lower)}


@rule_for("generalised_eigvalsh")
def _generalised_eigvalsh(lower: bool, *, a: Array, b: Array, g_w: Array) -> Gradients:
    w, v = run("generalised_eigh", (lower,), a, b)
    return _generalised_eigh(lower, w=w, v=v, g_w=g_w, g_v=None)


@rule_for("svdvals")
def svdvals(*, a: Array, g_s: Array) -> Gradients:
    u, _, vh = run("svd", (False,), a)
    return {"a": _weighted(u, g_s, vh)}


@rule_for("svd")
def _svd(
    _full: bool,
    *,
    u: Array,
    s: Array,
    vh: Array,
    g_u: Array | None,
    g_s: Array | None,
    g_vh: Array | None,
) -> Gradients:
    size = s.shape[-1]
    if (g_u is not None and u.shape[-1] > size) or (g_vh is not None and vh.shape[-2] > size):
        raise NotImplementedError(
            "shoal.svd: the extra vectors of a matrix that is not square are arbitrary, and have "
            "no derivative. Pass full_matrices=False."
        )
    u, vh = u[..., :size], vh[..., :size, :]
    if g_u is None and g_vh is None:
        return {"a": _weighted(u, g_s, vh)}
    if is_complex(u) and size > 0:
        v = adjoint(vh)
        g_phases = total(
            None if g_u is None else _column_products(u, g_u).imag,
            None if g_vh is None else _column_products(v, adjoint(g_vh)).imag,
        )
        g_vh = total(g_vh, adjoint(_through_sign_rule(v, g_phases)))

    # The two sets of vectors turn together at one rate, and against each other at another.
    left = None if g_u is None else product(H(u), g_u)
    right = None if g_vh is None else product(vh, H(g_vh))
    together, against = total(left, right), total(left, None if right is None else -right)
    together, against = together - adjoint(together), against - adjoint(against)
    columns, rows = 2 * s[..., None, :], 2 * s[..., None]
    opposing = against / (columns + rows) if is_complex(u) else _over(against, columns + rows)
    g_a = product(u, _over(together, columns - rows, g_s) + opposing, vh)
    if g_u is not None and u.shape[-2] > size:
        g_a = g_a + _weighted(outside(u, g_u), 1 / s, vh)
    if g_vh is not None and vh.shape[-1] > size:
        g_a = g_a + _weighted(u, 1 / s, H(outside(adjoint(vh), adjoint(g_vh))))
    return {"a": g_a}
