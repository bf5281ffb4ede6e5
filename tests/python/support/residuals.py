"""LAPACK's scaled residuals for the decompositions. Each is one number for each matrix."""

import numpy as np

from support.matrices import widen


def eps_of(a):
    return float(np.finfo(a.dtype).eps)


def norm(a):
    return np.abs(a).sum(axis=-2).max(axis=-1, initial=0)


def adjoint(a):
    return widen(a).conj().mT


def relative(error, size, unit):
    """Return `error / (size * unit)`, where an error of 0 in a size of 0 is none."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(error == 0, 0, error / size / unit)


def rebuilt(a, product):
    """How far a product of factors is from `a`."""
    return relative(norm(product - a), norm(widen(a)), max(a.shape[-2:]) * eps_of(a))


def orthonormal(q):
    """How far the columns of `q`, or if there are fewer the rows, are from orthonormal."""
    gram = adjoint(q) @ q if q.shape[-2] >= q.shape[-1] else q @ adjoint(q)
    return norm(gram - np.eye(gram.shape[-1])) / (max(q.shape[-2:]) * eps_of(q))


def same_values(actual, expected):
    error = np.abs(actual - expected).max(axis=-1)
    return relative(error, np.abs(expected).max(axis=-1), actual.shape[-1] * eps_of(actual))


def near_one(a):
    """Return `a` in double precision with each largest entry near 1, and what it was divided by."""
    exponents = np.frexp(np.abs(widen(a)).max(axis=(-2, -1), keepdims=True))[1]
    return widen(a) / 2.0**exponents, 2.0**exponents
