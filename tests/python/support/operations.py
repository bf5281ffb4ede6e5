"""Every function behind one interface, with sample inputs and reference answers."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pytest
import scipy.linalg

import shoal
from support.checks import assert_close, multiply_factors
from support.matrices import (
    positive_definite,
    separated,
    separated_definite,
    uniform,
    well_conditioned,
)


def scipy_lu_factor(a):
    lu = np.empty_like(a)
    piv = np.empty((*a.shape[:-2], min(a.shape[-2:])), np.int32)
    for index in np.ndindex(a.shape[:-2]):
        lu[index], piv[index] = scipy.linalg.lu_factor(a[index])
    return lu, piv


def _as_tuple(results):
    return tuple(results) if isinstance(results, tuple) else (results,)


@dataclass(frozen=True)
class Operation:
    """A function that takes its inputs one by one, and returns a tuple."""

    name: str
    function: Callable
    reference: Callable
    arguments: Callable = lambda a, _b: (a,)
    matrices: Callable = well_conditioned
    has_vectors: bool = False

    def __call__(self, *inputs, **options):
        return _as_tuple(self.function(*inputs, **options))

    def sample(self, rng, batch, n, dtype, k=1):
        """Return well-conditioned inputs, with `k` right-hand sides if it takes any."""
        a = self.matrices(rng, batch, n, dtype)
        return self.arguments(a, uniform(rng, (*batch, n, k), dtype))

    def expected(self, *inputs):
        return tuple(map(np.asarray, _as_tuple(self.reference(*inputs))))

    def run(self, place, *inputs, **options):
        """Run on a back end or with a library, from and to NumPy arrays."""
        return tuple(map(place.get, self(*map(place.put, inputs), **options)))

    def condition(self, n):
        """The vectors of a `separated` matrix move n times as far as its entries do."""
        return max(n, 1) if self.has_vectors else 1

    def assert_right(self, results, *inputs):
        for result, expected in zip(results, self.expected(*inputs), strict=True):
            assert_close(result, expected, self.condition(inputs[0].shape[-1]))


INV = Operation("inv", shoal.inv, np.linalg.inv)
SOLVE = Operation("solve", shoal.solve, np.linalg.solve, lambda a, b: (a, b))
DET = Operation("det", shoal.det, np.linalg.det)
SLOGDET = Operation("slogdet", shoal.slogdet, np.linalg.slogdet)
LU_FACTOR = Operation("lu_factor", shoal.lu_factor, scipy_lu_factor)
LU_SOLVE = Operation(
    "lu_solve",
    lambda lu, piv, b, **options: shoal.lu_solve((lu, piv), b, **options),
    lambda lu, piv, b: np.linalg.solve(multiply_factors(lu, piv), b).astype(np.result_type(lu, b)),
    lambda a, b: (*scipy_lu_factor(a), b),
)
CHOLESKY = Operation("cholesky", shoal.cholesky, np.linalg.cholesky, matrices=positive_definite)
CHO_SOLVE = Operation(
    "cho_solve",
    lambda c, b, **options: shoal.cho_solve((c, True), b, **options),
    lambda c, b: np.linalg.solve(c @ c.conj().mT, b),
    lambda a, b: (np.linalg.cholesky(a), b),
    positive_definite,
)


def _signs(vectors):
    """Return what turns each column to follow the sign rule."""
    if vectors.size == 0:
        return np.ones((), vectors.dtype)
    largest = np.take_along_axis(vectors, np.abs(vectors).argmax(-2, keepdims=True), -2)
    return np.abs(largest) / largest


def _numpy_eigh(a):
    w, v = np.linalg.eigh(a)
    return w, v * _signs(v)


def _numpy_svd(a):
    u, s, vh = np.linalg.svd(a)
    return u * np.conj(_signs(vh.mT)), s, (vh.mT * _signs(vh.mT)).mT


QR = Operation("qr", shoal.qr, np.linalg.qr, matrices=separated)
EIGH = Operation("eigh", shoal.eigh, _numpy_eigh, matrices=separated_definite, has_vectors=True)
SVD = Operation("svd", shoal.svd, _numpy_svd, matrices=separated, has_vectors=True)
PINV = Operation("pinv", shoal.pinv, np.linalg.pinv)


def with_operations(*operations):
    return pytest.mark.parametrize("operation", operations, ids=lambda operation: operation.name)


_READ_EVERY_ENTRY = (INV, SOLVE, DET, SLOGDET, LU_FACTOR, LU_SOLVE)
each_reader_of_every_entry = with_operations(*_READ_EVERY_ENTRY)
each_operation = with_operations(*_READ_EVERY_ENTRY, CHOLESKY, CHO_SOLVE, QR, EIGH, SVD, PINV)
each_solver = with_operations(SOLVE, LU_SOLVE)
