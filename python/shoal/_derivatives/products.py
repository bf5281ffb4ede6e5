"""Derivatives of products."""

from typing import Any

from shoal._derivatives.algebra import Array, H, product
from shoal._derivatives.rules import Gradients, rule_for


@rule_for("product")
def _product(
    adjoint_a: bool,
    adjoint_b: bool,
    negated: bool,
    *,
    a: Array,
    b: Array,
    g_c: Array,
    wanted: set[str],
) -> Gradients:
    gradients = {}
    if "a" in wanted:
        factors = (
            (H(b) if adjoint_b else b, H(g_c)) if adjoint_a else (g_c, b if adjoint_b else H(b))
        )
        gradients["a"] = product(*factors, negated=negated)
    if "b" in wanted:
        factors = (
            (H(g_c), H(a) if adjoint_a else a) if adjoint_b else (a if adjoint_a else H(a), g_c)
        )
        gradients["b"] = product(*factors, negated=negated)
    return gradients


@rule_for("matmul")
def _matmul(_dtype: Any, *, a: Array, b: Array, g_out: Array, wanted: set[str]) -> Gradients:
    return _product(False, False, False, a=a, b=b, g_c=g_out, wanted=wanted)


@rule_for("matvec")
def _matvec(_dtype: Any, *, a: Array, x: Array, g_out: Array, wanted: set[str]) -> Gradients:
    gradients = {}
    if "a" in wanted:
        gradients["a"] = product(g_out[..., None], H(x[..., None]))
    if "x" in wanted:
        gradients["x"] = product(H(a), g_out[..., None])[..., 0]
    return gradients
