"""Comparisons of results, and the scaled residuals by which LAPACK's tests judge accuracy."""

import numpy as np

from support.matrices import widen

THRESHOLD = 30


def assert_close(actual, expected, condition=1):
    """Compare results of well-conditioned problems whose entries are of about size 1."""
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    if expected.dtype.kind == "i":
        np.testing.assert_array_equal(actual, expected)
        return
    tolerance = 200 * condition * np.finfo(expected.dtype).eps * np.abs(expected).max(initial=1)
    np.testing.assert_allclose(actual, expected, rtol=0, atol=tolerance, equal_nan=False)


def assert_same_bits(actual, expected):
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    np.testing.assert_array_equal(*(np.frombuffer(x.tobytes(), "u1") for x in (actual, expected)))


def assert_stable(ratios, names=None):
    names = range(len(ratios)) if names is None else names
    failed = [(str(n), float(r)) for n, r in zip(names, ratios, strict=True) if not r < THRESHOLD]
    assert not failed


def _norm(a):
    return np.abs(a).sum(axis=-2).max(axis=-1)


def inverse_ratios(a, x):
    """The smaller of the left and the right residual: no method keeps both small."""
    n, eps = a.shape[-1], float(np.finfo(a.dtype).eps)
    a, x = widen(a), widen(x)
    residual = np.minimum(_norm(a @ x - np.eye(n)), _norm(x @ a - np.eye(n)))
    return residual / (_norm(a) * _norm(x)) / (n * eps)


def backward_errors(a, x, b):
    """The worst column's backward error, in units of eps."""
    eps = float(np.finfo(a.dtype).eps)
    a, x = widen(a), widen(x)
    columns = np.abs(b - a @ x).sum(axis=-2) / np.abs(x).sum(axis=-2)
    return columns.max(axis=-1) / _norm(a) / eps


def solve_ratios(a, x, b):
    return backward_errors(a, x, b) / a.shape[-1]


def multiply_factors(lu, piv):
    """Return, in double precision, the matrices that have these LAPACK factors."""
    *batch, m, n = lu.shape
    steps = min(m, n)
    lower = np.tril(widen(lu)[..., :steps], -1) + np.eye(m, steps)
    product = lower @ np.triu(widen(lu)[..., :steps, :])
    for index in np.ndindex(*batch):
        rows = list(range(m))
        for row, other in enumerate(piv[index].tolist()):
            rows[row], rows[other] = rows[other], rows[row]
        product[index][rows] = product[index].copy()
    return product


def factor_ratios(a, lu, piv):
    steps, eps = min(a.shape[-2:]), float(np.finfo(a.dtype).eps)
    return _norm(multiply_factors(lu, piv) - a) / _norm(widen(a)) / (steps * eps)


def cholesky_ratios(a, lower):
    n, eps = a.shape[-1], float(np.finfo(a.dtype).eps)
    return _norm(widen(lower) @ widen(lower).conj().mT - a) / _norm(widen(a)) / (n * eps)
