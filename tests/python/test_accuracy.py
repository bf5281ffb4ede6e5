"""Residuals and pivots for every type and size, judged as LAPACK's tests judge them."""

import numpy as np
from support import matrices
from support.backends import each_size
from support.checks import (
    THRESHOLD,
    assert_close,
    assert_stable,
    factor_ratios,
    inverse_ratios,
    solve_ratios,
)
from support.operations import DET, INV, LU_FACTOR, LU_SOLVE, SLOGDET, SOLVE, scipy_lu_factor

# 8 8 4       1            8 8  4
# 4 2 3   =   1/2 1     @    -2 1
# 2 3 3       1/4 -1/2 1        5/2, and A has these rows in the order 2, 0, 1.
A = np.array([[2.0, 3, 3], [8, 8, 4], [4, 2, 3]])


def test_a_matrix_whose_factors_are_known(backend):
    lu, piv = LU_FACTOR.run(backend, A)
    assert lu.tolist() == [[8, 8, 4], [0.5, -2, 1], [0.25, -0.5, 2.5]]
    assert piv.tolist() == [1, 2, 2]
    assert DET.run(backend, A) == (-40,)
    assert_close(*INV.run(backend, A), np.array([[16, -3, -12], [-8, -6, 16], [-16, 8, -8]]) / -40)
    assert_close(*SOLVE.run(backend, A, np.array([17.0, 36, 17])), np.array([1.0, 2, 3]))


def right_hand_sides(rng, backend, a):
    """The CPU has kernels of their own for one column; a GPU would compile again for three."""
    for k in [1] if backend.on_gpu else [1, 3]:
        yield a @ matrices.uniform(rng, (*a.shape[:-1], k), a.dtype)


@each_size
def test_inv(backend, rng, dtype, n):
    a, names = matrices.families(rng, n, dtype)
    (x,) = INV.run(backend, a)
    assert (x.dtype, x.shape) == (a.dtype, a.shape)
    assert_stable(inverse_ratios(a, x), names)


@each_size
def test_solve(backend, rng, dtype, n):
    a, names = matrices.families(rng, n, dtype)
    for b in right_hand_sides(rng, backend, a):
        (x,) = SOLVE.run(backend, a, b)
        assert (x.dtype, x.shape) == (b.dtype, b.shape)
        assert_stable(solve_ratios(a, x, b), names)


@each_size
def test_lu_factor(backend, rng, dtype, n):
    a, names = matrices.families(rng, n, dtype)
    lu, piv = LU_FACTOR.run(backend, a)
    assert (lu.dtype, piv.dtype) == (a.dtype, np.int32)
    assert np.all((np.arange(n) <= piv) & (piv < n))
    assert_stable(factor_ratios(a, lu, piv), names)

    # LAPACK compares complex pivots by |re| + |im|, which lets a multiplier reach √2.
    largest = np.sqrt(2) if matrices.is_complex(dtype) else 1
    assert np.abs(np.tril(lu, -1)).max() <= largest * (1 + 4 * np.finfo(dtype).eps)


@each_size
def test_lu_solve(backend, rng, dtype, n):
    a, names = matrices.families(rng, n, dtype)
    for b in right_hand_sides(rng, backend, a):
        (x,) = LU_SOLVE.run(backend, *scipy_lu_factor(a), b)
        assert_stable(solve_ratios(a, x, b), names)


@each_size
def test_pivots_are_lapacks(backend, rng, dtype, n):
    clear = matrices.well_conditioned(rng, (3,), n, dtype)
    LU_FACTOR.assert_right(LU_FACTOR.run(backend, clear), clear)

    tied = matrices.all_ties(rng, 5, n, dtype)
    for result, expected in zip(LU_FACTOR.run(backend, tied), scipy_lu_factor(tied), strict=True):
        np.testing.assert_array_equal(result, expected)

    nearly_tied = matrices.near_ties(rng, 5, n, dtype)
    _, piv = LU_FACTOR.run(backend, nearly_tied)
    np.testing.assert_array_equal(piv[:, 0], np.abs(nearly_tied[..., 0]).argmax(axis=-1))


@each_size
def test_det(backend, rng, dtype, n):
    random = matrices.with_singular_values(rng, 3, np.geomspace(0.8, 1.3, n), dtype)
    a = np.concatenate([random, matrices.well_conditioned(rng, (3,), n, dtype)])
    (det,) = DET.run(backend, a)
    assert det.dtype == dtype
    tolerance = THRESHOLD * n * np.finfo(dtype).eps
    np.testing.assert_allclose(det, np.linalg.det(matrices.widen(a)), rtol=tolerance)

    (unit,) = DET.run(backend, tied := matrices.all_ties(rng, 3, n, dtype))
    np.testing.assert_array_equal(unit, np.linalg.det(tied).round())


@each_size
def test_slogdet(backend, rng, dtype, n):
    scales = np.array([1, 0.3, matrices.extreme_scale(dtype), 1 / matrices.extreme_scale(dtype)])
    random = matrices.with_singular_values(rng, 4, np.geomspace(1, 3, n), dtype)
    a = (random * scales[:, None, None]).astype(dtype)
    sign, log = SLOGDET.run(backend, a)
    assert (sign.dtype, log.dtype) == (a.dtype, a.real.dtype)

    expected = np.linalg.slogdet(matrices.widen(a))
    eps = np.finfo(dtype).eps
    np.testing.assert_allclose(sign, expected.sign, THRESHOLD * n * eps)
    np.testing.assert_allclose(log, expected.logabsdet, THRESHOLD * eps, THRESHOLD * n * eps)
