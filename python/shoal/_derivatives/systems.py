"""Derivatives of inverses and of linear systems.

If M x = b, then b's gradient is the y that solves Mᴴ y = g, and M's is -y xᴴ. What is left for each
rule is to say how M comes from its inputs.
"""

from collections.abc import Callable

from shoal._derivatives.algebra import (
    Array,
    H,
    adjoint,
    identity,
    onto_triangle,
    product,
    run,
    triangle,
)
from shoal._derivatives.rules import Gradients, rule_for


@rule_for("inv", "inv_by_columns")
def _inv(*, out: Array, g_out: Array) -> Gradients:
    return {"a": product(H(out), g_out, H(out), negated=True)}


def _solve_adjoint(solve: Callable[[int, Array], Array], trans: int, g: Array) -> Array:
    """Solve the adjoint of the system `trans`, which is 1 for a transpose and 2 for an adjoint."""
    return solve(0, g.conj()).conj() if trans == 1 else solve(2 - trans, g)


def _of_matrix(y: Array, x: Array, trans: int = 0) -> Array:
    """Return the gradient of the matrix that a system has, transposed or not."""
    if trans == 0:
        return product(y, H(x), negated=True)
    gradient = product(x, H(y), negated=True)
    return gradient if trans == 2 else gradient.conj()


@rule_for("solve")
def _solve(transposed: bool, *, a: Array, out: Array, g_out: Array, wanted: set[str]) -> Gradients:
    y = run("solve", (not transposed,), a, g_out.conj()).conj()
    return {"b": y, "a": _of_matrix(y, out, transposed) if "a" in wanted else None}


@rule_for("solve_positive")
def _positive(lower: bool, *, a: Array, out: Array, g_out: Array, wanted: set[str]) -> Gradients:
    y = run("solve_positive", (lower,), a, g_out)
    return {"b": y, "a": onto_triangle(_of_matrix(y, out), lower) if "a" in wanted else None}


@rule_for("cho_solve")
def _cho_solve(lower: bool, *, c: Array, out: Array, g_out: Array, wanted: set[str]) -> Gradients:
    y = run("cho_solve", (lower,), c, g_out)
    if "c" not in wanted:
        return {"b": y}
    g_a = _of_matrix(y, out)
    factors = g_a + adjoint(g_a), triangle(c, lower)
    return {"b": y, "c": triangle(product(*(factors if lower else factors[::-1])), lower)}


@rule_for("solve_triangular")
def _triangular(
    lower: bool, trans: int, unit: bool, *, a: Array, out: Array, g_out: Array, wanted: set[str]
) -> Gradients:
    y = _solve_adjoint(lambda t, b: run("solve_triangular", (lower, t, unit), a, b), trans, g_out)
    if "a" not in wanted:
        return {"b": y}
    return {"b": y, "a": triangle(_of_matrix(y, out, trans), lower, strict=unit)}


@rule_for("lu_solve")
def _lu_solve(
    trans: int, *, lu: Array, piv: Array, out: Array, g_out: Array, wanted: set[str]
) -> Gradients:
    y = _solve_adjoint(lambda t, b: run("lu_solve", (t,), lu, piv, b), trans, g_out)
    if "lu" not in wanted:
        return {"b": y}
    # Factors that are the identity leave only the swaps.
    g_product = run("lu_solve", (0,), identity(lu), piv, _of_matrix(y, out, trans))
    lower, upper = split_factors(lu)
    return {"b": y, "lu": join_factors(product(g_product, H(upper)), product(H(lower), g_product))}


def split_factors(lu: Array) -> tuple[Array, Array]:
    return triangle(lu, lower=True, strict=True) + identity(lu), triangle(lu, lower=False)


def join_factors(lower: Array, upper: Array) -> Array:
    return triangle(lower, lower=True, strict=True) + triangle(upper, lower=False)
