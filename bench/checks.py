"""Checks a cell's results before it is timed."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

import shoal
from bench.cells import DECOMPOSITIONS, Cell


def norm(x: NDArray[Any]) -> Any:
    return np.linalg.norm(x, 1, axis=(1, 2))


def _decomposition_error(name: str, inputs: list[NDArray[Any]], results: list[NDArray[Any]]) -> Any:
    a, first = inputs[0].astype(np.complex128), results[0].astype(np.complex128)
    if name in ("eigh", "eigvalsh"):
        a = np.tril(a, -1) + np.tril(a, -1).conj().mT + a.real * np.eye(a.shape[-1])
    if name in ("eigvalsh", "svdvals"):
        return np.abs(first - getattr(np.linalg, name)(a)).max(-1) / norm(a)
    if name in ("lstsq", "pinv"):
        b = inputs[1] if name == "lstsq" else np.eye(a.shape[-1])
        return norm(a.conj().mT @ (a @ first - b)) / (norm(a) ** 2 * norm(first))
    if name == "qr_r":
        return norm(first.conj().mT @ first - a.conj().mT @ a) / norm(a) ** 2
    if name == "eigh":
        product = results[1] * first[:, None] @ results[1].conj().mT
    elif name == "svd":
        product = first * results[1][:, None] @ results[2]
    else:
        product = first @ results[1]
    return norm(product - a) / norm(a)


def _error_ratio(cell: Cell, inputs: list[NDArray[Any]], results: list[NDArray[Any]]) -> float:
    """Return the worst error, in units that LAPACK's tests expect to be under 30."""
    a = inputs[0].astype(np.complex128)

    if cell.operation in DECOMPOSITIONS:
        error = _decomposition_error(cell.operation, inputs, results)
    elif cell.operation == "matmul":
        error = norm(a @ inputs[1] - results[0]) / (norm(a) * norm(inputs[1].astype(complex)))
        if cell.dtype == "int8":
            return math.inf if error.any() else 0
    elif cell.operation == "inv":
        (x,) = results
        identity = np.eye(cell.n)
        error = np.minimum(norm(x @ a - identity), norm(a @ x - identity)) / (norm(a) * norm(x))
    elif cell.operation == "cholesky":
        error = norm(np.tril(results[0] @ results[0].conj().mT.astype(complex) - a)) / norm(a)
    elif cell.operation == "solve":
        error = norm(a @ results[0] - inputs[1]) / (norm(a) * norm(results[0]))
    elif cell.operation == "lu_factor":
        lu, pivots = results
        each = np.arange(len(a))
        for k, p in enumerate(pivots.T):
            a[each, k], a[each, p] = a[each, p], a[each, k]
        error = norm((np.tril(lu, -1) + np.eye(cell.n)) @ np.triu(lu) - a) / norm(a)
    else:
        exact = np.linalg.det(a)
        in_range = np.abs(exact) < np.finfo(cell.dtype).max
        value = (
            results[0] if cell.operation == "det" else results[0] * np.exp(results[1].astype(float))
        )
        error = np.abs(np.where(in_range, value, exact) / exact - 1) / np.linalg.cond(a)
    return float(np.max(error) / (cell.n * np.finfo(cell.dtype).eps))


def check(cell: Cell, inputs: tuple[Any, ...], results: Any, to_host: Any) -> None:
    """Raise unless shoal's results are right at both ends of the batch."""

    def ends(array: Any) -> NDArray[Any]:
        if isinstance(array, shoal.Batch):
            array = array.stack()
        return np.concatenate([to_host(array[:8]), to_host(array[-8:])])

    outputs = results if isinstance(results, tuple) else (results,)
    ratio = _error_ratio(cell, [ends(x) for x in inputs], [ends(x) for x in outputs])
    if not ratio < 30:
        raise AssertionError(f"{cell} is wrong: its error ratio is {ratio}")
