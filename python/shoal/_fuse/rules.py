"""How each of shoal's functions is made of the operations that a body can call."""

from collections.abc import Callable
from typing import Any

import numpy as np

import shoal
from shoal._decompositions import reads_lower
from shoal._fuse import graph
from shoal._fuse.algebra import matmul
from shoal._fuse.calls import RULES, Apply
from shoal._fuse.form import Kind
from shoal._fuse.graph import Node
from shoal._fuse.shapes import axis_of
from shoal._fuse.trace import refuse
from shoal._fuse.traced import Traced, lift

_TRANS: dict[object, int] = {0: 0, 1: 1, 2: 2, "N": 0, "T": 1, "C": 2}


def _rule(function: Callable[..., Any]) -> Callable[..., Any]:
    RULES[function.__name__.removeprefix("_")] = function
    return function


def _of_one_matrix(name: str) -> Callable[..., Any]:
    return lambda apply, a: apply(name, lift(a))


def _as_lower(a: object, lower: bool) -> Traced:
    """Return a Hermitian matrix, or its factor, with the named triangle below the diagonal."""
    return lift(a) if lower else _transposed(a, 2)


def _transposed(a: object, trans: int) -> Traced:
    transposed: Traced = (lift(a).conj() if trans == 2 else lift(a)).T if trans else lift(a)
    return transposed


RULES |= {name: _of_one_matrix(name) for name in ("inv", "det", "slogdet", "lu_factor")}
RULES |= {"svdvals": lambda apply, x: apply("svdvals", lift(x))}
RULES |= {"matmul": lambda _, a, b: matmul(a, b), "matvec": lambda _, a, x: matmul(a, x)}


@_rule
def _solve(apply: Apply, a: object, b: object, lower: bool, assume_a: str | None) -> Any:
    if assume_a in ("pos", "positive definite"):
        return apply("solve_positive", _as_lower(a, lower), lift(b))
    return apply("solve", lift(a), lift(b))


@_rule
def _lu_solve(apply: Apply, lu_and_piv: tuple[object, object], b: object, trans: int) -> Any:
    return apply(f"lu_solve<{int(trans)}>", *map(lift, lu_and_piv), lift(b), pivots=1)


@_rule
def _cholesky(apply: Apply, a: object, upper: bool) -> Any:
    (factor,) = apply("cholesky", _transposed(a, int(bool(upper))))
    return factor.T if upper else factor


@_rule
def _cho_solve(apply: Apply, c_and_lower: tuple[object, bool], b: object) -> Any:
    return apply("cho_solve", _as_lower(*c_and_lower), lift(b))


@_rule
def _solve_triangular(
    apply: Apply, a: object, b: object, trans: int | str, lower: bool, unit_diagonal: bool
) -> Any:
    triangle: Any = _transposed(a, _TRANS[trans])
    if unit_diagonal:
        triangle = lift(np.where(np.eye(len(triangle), dtype=bool), 1, triangle))
    is_lower = bool(lower) == (_TRANS[trans] == 0)
    return apply("solve_lower" if is_lower else "solve_upper", triangle, lift(b))


@_rule
def _qr(apply: Apply, a: object, mode: str) -> Any:
    return apply({"reduced": "qr", "complete": "qr<Basis::complete>", "r": "qr_r"}[mode], lift(a))


@_rule
def _lstsq(apply: Apply, a: object, b: object, rcond: float | None) -> Any:
    return apply("lstsq", lift(a), lift(b), cutoff=rcond)


@_rule
def _pinv(apply: Apply, a: object, rcond: float | None, rtol: float | None) -> Any:
    return apply("pinv", lift(a), cutoff=rtol if rcond is None else rcond)


@_rule
def _eigh(
    apply: Apply,
    a: object,
    UPLO: str,  # noqa: N803
    b: object,
    lower: bool | None,
    eigvals_only: bool,
) -> Any:
    name = f"{'' if b is None else 'generalised_'}{'eigvalsh' if eigvals_only else 'eigh'}"
    return apply(
        name, *(_as_lower(x, reads_lower(name, UPLO, lower)) for x in (a, b) if x is not None)
    )


@_rule
def _eigvalsh(apply: Apply, a: object, UPLO: str, b: object, lower: bool | None) -> Any:  # noqa: N803
    return _eigh(apply, a, UPLO, b, lower, eigvals_only=True)


@_rule
def _svd(apply: Apply, a: object, full_matrices: bool, compute_uv: bool) -> Any:
    name = "svd<Basis::complete>" if full_matrices else "svd"
    return apply(name if compute_uv else "svdvals", lift(a))


@_rule
def _polar(apply: Apply, a: object, side: str, proper: bool) -> Any:
    trans = int(side == "left")
    factors = apply("proper_polar" if proper else "polar", _transposed(a, trans))
    return [_transposed(x, trans) for x in factors]


@_rule
def _funmh(apply: Apply, a: object, function: str, UPLO: str) -> Any:  # noqa: N803
    return apply(f"funmh<Function::{function}>", _as_lower(a, reads_lower("funmh", UPLO)))


@_rule
def _expm(apply: Apply, A: object) -> Any:  # noqa: N803
    return apply("expm", lift(A))


@_rule
def _gemm(
    _: Apply, a: object, b: object, c: object, alpha: Any, beta: Any, trans_a: int, trans_b: int
) -> Any:
    if not isinstance(c, Traced) or c.shares_entries:
        refuse("shoal.gemm cannot change this c in place. Write c = alpha * a @ b + beta * c.")
    terms = [(alpha, matmul(_transposed(a, trans_a), _transposed(b, trans_b))), (beta, c)]
    kept = [factor * x for factor, x in terms if isinstance(factor, Traced) or factor != 0]
    c.assign(lift(sum(kept, np.zeros(c.shape, c.dtype))))
    return c


def _sorted(name: str, values: list[object], axis: int | None, descending: object) -> list[Traced]:
    """The headers sort rows."""
    operands = [lift(x).flatten() if axis is None else lift(x) for x in values]
    ndim = operands[0].ndim
    is_turned = axis_of(axis or 0, ndim) == 0
    nodes = tuple(graph.transpose(x.node) if is_turned else x.node for x in operands)
    kinds = [Kind.INTEGER] if name == "argsort" else [x.form.kind for x in nodes]
    forms = tuple(nodes[0].form._replace(kind=kind) for kind in kinds)

    def evaluate(on: Any, *arrays: Any) -> Any:
        shape = np.broadcast_shapes(*(x.shape for x in arrays))
        whole = [on.xp.broadcast_to(x, shape) for x in arrays]
        results = getattr(shoal, name)(*whole, descending=bool(descending))
        return results if len(forms) > 1 else on.array(results, kinds[0])

    arguments = [f"{{{i}}}" for i in range(len(nodes))] + (["true"] if descending else [])
    code = f"{name}({', '.join(arguments)})"
    node = Node(forms[0], code, nodes, evaluate, results=forms if len(forms) > 1 else ())
    parts = [graph.result_of(node, i) for i in range(len(node.results))] or [node]
    return [Traced(graph.transpose(x) if is_turned else x, ndim) for x in parts]


RULES |= {
    "sort": lambda _, a, axis, descending: _sorted("sort", [a], axis, descending),
    "argsort": lambda _, a, axis, descending: _sorted("argsort", [a], axis, descending),
    "sort_by_key": lambda _, keys, values, axis, descending: _sorted(
        "sort_by_key", [keys, values], axis, descending
    ),
}

Traced.handlers[np.sort], Traced.handlers[np.argsort] = shoal.sort, shoal.argsort
Traced.handlers |= {
    getattr(np.linalg, name): getattr(shoal, name)
    for name in RULES
    if name != "matmul" and hasattr(np.linalg, name)
}
