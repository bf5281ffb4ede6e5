"""Derivatives of functions of matrices, which are smooth where eigenvalues repeat.

Each is a linear map that is a step of its own. A map may be worked out from eigenvectors, but its
own rule does without them, so derivatives of every order stay finite at the identity.
"""

from collections.abc import Callable
from typing import Any

from shoal._derivatives.algebra import (
    Array,
    H,
    adjoint,
    constant,
    framework_for,
    from_triangle,
    hermitian_part,
    is_complex,
    largest_modulus,
    namespace,
    on_diagonal,
    onto_triangle,
    outside,
    product,
    run,
    total,
)
from shoal._derivatives.rules import Gradients, rule_for
from shoal._frameworks.steps import Composite

_LARGEST_EXPM = 128
"""Half of the largest matrix that a kernel takes."""


def _apply(step: Composite, a: Array, e: Array) -> Array:
    return framework_for(e).apply(step, (a, e))[0]


def _weigh_in_eigenbasis(
    a: Array, e: Array, weights: Callable[[Any, Array, Array], Array]
) -> Array:
    """Scale the entry of `e` for each pair of eigenvalues by `weights(xp, lesser, greater)`."""
    xp = namespace(a)
    w, v = run("eigh", (True,), a)
    pairs = w[..., None], w[..., None, :]
    return product(
        v, product(H(v), e, v) * weights(xp, xp.minimum(*pairs), xp.maximum(*pairs)), H(v)
    )


def _lyapunov_weights(_xp: Any, lesser: Array, greater: Array) -> Array:
    return 1 / (lesser + greater)


def _real_skew_weights(xp: Any, lesser: Array, greater: Array) -> Array:
    """A real skew matrix has no diagonal, so one eigenvalue may be zero."""
    return xp.where(on_diagonal(lesser), 0, 1 / (lesser + greater))


def _over_gaps(xp: Any, rises: Array, gaps: Array, limit: Array) -> Array:
    return xp.where(gaps == 0, limit, rises / xp.where(gaps == 0, 1, gaps))


def _exp_slopes(xp: Any, lesser: Array, greater: Array) -> Array:
    gaps = greater - lesser
    return xp.exp(greater) * _over_gaps(xp, -xp.expm1(-gaps), gaps, 1)


def _log_slopes(xp: Any, lesser: Array, greater: Array) -> Array:
    gaps = greater - lesser
    are_far = gaps > lesser * 1e6  # and so their ratio might overflow
    rises = xp.where(are_far, xp.log(greater) - xp.log(lesser), xp.log1p(gaps / lesser))
    return _over_gaps(xp, rises, gaps, 1 / lesser)


def _blocks(corner: Array, diagonal: Array) -> Array:
    """Return [[diagonal, corner], [0, diagonal]]."""
    framework = framework_for(corner)
    zeros = framework.xp.zeros_like(corner + diagonal)  # which gives all four one batch
    rows = [diagonal + zeros, corner + zeros], [zeros, diagonal + zeros]
    return framework.join([framework.join(row, -1) for row in rows], -2)


def _expm_by_blocks(a: Array, e: Array) -> Array:
    """A large `e` would only make `expm` square more often, and so lose digits."""
    n, scale = a.shape[-1], largest_modulus(e)
    if n > _LARGEST_EXPM:
        raise NotImplementedError(
            "shoal: each derivative of an exponential doubles the size of its matrices, "
            f"to {2 * n} here, but the limit is {2 * _LARGEST_EXPM}"
        )
    return run("expm", (), _blocks(e / scale, a))[..., :n, n:] * scale


_LYAPUNOV = Composite("lyapunov", _weigh_in_eigenbasis, (_lyapunov_weights,))
"""The x for which a x + x a = e."""

_REAL_SKEW_LYAPUNOV = Composite("lyapunov", _weigh_in_eigenbasis, (_real_skew_weights,))

# The derivatives of three functions at `a`, in the direction `e`.
_EXPM_SLOPE = Composite("expm_slope", _expm_by_blocks)
_EXP_SLOPE = Composite("exp_slope", _weigh_in_eigenbasis, (_exp_slopes,))
_LOG_SLOPE = Composite("log_slope", _weigh_in_eigenbasis, (_log_slopes,))


@rule_for("lyapunov")
def _lyapunov(weights: Any, *, a: Array, out: Array, g_out: Array, wanted: set[str]) -> Gradients:
    y = _apply(Composite("lyapunov", _weigh_in_eigenbasis, (weights,)), a, g_out)
    return {"e": y, "a": -(product(y, H(out)) + product(H(out), y)) if "a" in wanted else None}


@rule_for("expm")
def _expm(*, a: Array, g_out: Array) -> Gradients:
    return {"a": _apply(_EXPM_SLOPE, adjoint(a), g_out)}


def _expm_curvature(a: Array, e: Array, g: Array) -> Array:
    """Return the gradient in `a` of its exponential's slope along `e`, a block of a larger one."""
    n, scale = a.shape[-1], largest_modulus(constant(e))
    g_blocks = _blocks(g * scale, namespace(a).zeros_like(a))
    gradient = _expm(a=_blocks(e / scale, a), g_out=g_blocks)["a"]
    return gradient[..., :n, :n] + gradient[..., n:, n:]


@rule_for("expm_slope")
def _expm_slope(*, a: Array, e: Array, g_out: Array, wanted: set[str]) -> Gradients:
    g_a = _expm_curvature(a, e, g_out) if "a" in wanted else None
    return {"e": _apply(_EXPM_SLOPE, adjoint(a), g_out), "a": g_a}


@rule_for("exp_slope")
def _exp_slope(_weights: Any, *, a: Array, e: Array, g_out: Array, wanted: set[str]) -> Gradients:
    g_a = _expm_curvature(a, e, g_out) if "a" in wanted else None
    return {"e": _apply(_EXP_SLOPE, a, g_out), "a": g_a}


@rule_for("log_slope")
def _log_slope(_weights: Any, *, a: Array, out: Array, g_out: Array, wanted: set[str]) -> Gradients:
    """It is the inverse of the exponential's slope at the logarithm."""
    y = _apply(_LOG_SLOPE, a, g_out)
    if "a" not in wanted:
        return {"e": y}
    g_logarithm = -_expm_curvature(run("funmh", ("log", True), a), out, y)
    return {"e": y, "a": _apply(_LOG_SLOPE, a, g_logarithm)}


@rule_for("funmh")
def _funmh(function: str, lower: bool, *, a: Array, out: Array, g_out: Array) -> Gradients:
    g = hermitian_part(g_out)
    if function == "sqrt":
        g_a = _apply(_LYAPUNOV, out, g)
    elif function == "invsqrt":
        root = run("funmh", ("sqrt", lower), a)
        g_a = _apply(_LYAPUNOV, root, product(out, g, out, negated=True))
    else:
        g_a = _apply(_EXP_SLOPE if function == "exp" else _LOG_SLOPE, from_triangle(a, lower), g)
    return {"a": onto_triangle(g_a, lower)}


def _of_isometry(u: Array, p: Array, g_u: Array) -> Array:
    """Return the gradient of a matrix `u p` that is not wide, from the cotangent of `u`."""
    overlaps = product(H(u), g_u)
    step = _LYAPUNOV if is_complex(u) else _REAL_SKEW_LYAPUNOV
    g_a = product(u, _apply(step, p, overlaps - adjoint(overlaps)))
    if u.shape[-2] == u.shape[-1]:
        return g_a
    return g_a + product(outside(u, g_u), run("inv", (), p))


@rule_for("polar")
def _polar(
    left: bool, _proper: bool, *, a: Array, u: Array, p: Array, g_u: Array | None, g_p: Array | None
) -> Gradients:
    if left:  # a = p u is the adjoint of aᴴ = uᴴ p
        a, u, g_u = adjoint(a), adjoint(u), None if g_u is None else adjoint(g_u)
    through_p = None
    if g_p is not None:  # p = uᴴ a
        g_p = hermitian_part(g_p)
        through_p, g_u = product(u, g_p), total(g_u, product(a, g_p))
    if a.shape[-2] >= a.shape[-1]:
        through_u = _of_isometry(u, p, g_u)
    else:
        through_u = adjoint(
            _of_isometry(adjoint(u), hermitian_part(product(u, H(a))), adjoint(g_u))
        )
    g_a = total(through_p, through_u)
    return {"a": adjoint(g_a) if left else g_a}
