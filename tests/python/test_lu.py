"""What is particular to LU factors: rectangles, transposed systems and swap sequences."""

import numpy as np
import pytest
import scipy.linalg
from support import matrices
from support.backends import each_method, each_small_method
from support.checks import assert_close, assert_same_bits, assert_stable, factor_ratios
from support.operations import LU_FACTOR, LU_SOLVE

import shoal

RECTANGLES = [
    (1, 5, "float32"),
    (5, 1, "float64"),
    (6, 3, "complex64"),
    (3, 6, "float32"),
    (20, 9, "float64"),
    (9, 40, "complex64"),
    (160, 7, "float32"),
    (5000, 3, "float64"),
    (3, 500, "complex128"),
    (300, 256, "float32"),
    (70, 300, "float64"),
]


@pytest.mark.parametrize(("m", "n", "dtype"), RECTANGLES)
def test_rectangular_factors(backend, rng, m, n, dtype):
    clear = matrices.well_conditioned(rng, (5,), m, dtype, columns=n)
    LU_FACTOR.assert_right(LU_FACTOR.run(backend, clear), clear)
    random = matrices.uniform(rng, (5, m, n), dtype)
    assert_stable(factor_ratios(random, *LU_FACTOR.run(backend, random)))


@pytest.mark.parametrize(("m", "n", "dtype"), RECTANGLES)
def test_nan_in_the_far_corner_of_a_rectangle_is_found(backend, rng, m, n, dtype):
    a = matrices.uniform(rng, (3, m, n), dtype)
    a[1, -1, -1] = np.nan
    with pytest.raises(shoal.LinAlgError, match="not finite") as caught:
        shoal.lu_factor(backend.put(a))
    assert caught.value.indices == [(1,)]
    assert np.isnan(backend.get(caught.value.result[0])[1]).all()


@each_method
@pytest.mark.parametrize("trans", [0, 1, 2])
def test_lu_solve_takes_any_sequence_of_swaps(backend, rng, dtype, n, trans):
    lu, piv, b = LU_SOLVE.sample(rng, (7,), n, dtype)
    piv[1:] = rng.integers(n, size=(6, n))  # unlike LAPACK's, these also swap with earlier rows
    piv[5], piv[6] = 0, n - 1
    expected = [scipy.linalg.lu_solve((lu[i], piv[i]), b[i], trans) for i in range(7)]
    assert_close(*LU_SOLVE.run(backend, lu, piv, b, trans=trans), np.array(expected))


@each_small_method
@pytest.mark.parametrize("k", [3, 70])
def test_lu_solve_takes_what_lu_factor_returns(backend, rng, dtype, n, k):
    a = matrices.well_conditioned(rng, (5,), n, dtype)
    b = matrices.uniform(rng, (5, n, k), dtype)
    x = shoal.lu_solve(shoal.lu_factor(backend.put(a)), backend.put(b), trans=2)
    assert_close(backend.get(x), np.linalg.solve(a.mT.conj(), b))


@pytest.mark.parametrize("index_type", ["int64", "uint8"])
def test_pivots_of_any_integer_type(backend, rng, index_type):
    lu, piv, b = LU_SOLVE.sample(rng, (5,), 3, "float32")
    LU_SOLVE.assert_right(LU_SOLVE.run(backend, lu, piv.astype(index_type), b), lu, piv, b)


@each_method
def test_pivots_out_of_range_are_refused_before_anything_is_written(backend, rng, dtype, n):
    lu, piv, b = LU_SOLVE.sample(rng, (5,), n, dtype)
    piv[3, -1] = n
    out = backend.put(b)
    message = rf"piv has entries outside 0 to {n - 1}, first at index \(3,\)"
    for options in ({}, {"out": out}):
        with pytest.raises(ValueError, match=message):
            LU_SOLVE.run(backend, lu, piv, b, **options)
    assert_same_bits(backend.get(out), b)


@each_method
def test_unchecked_pivots_out_of_range_give_nan(backend, rng, dtype, n):
    lu, piv, b = LU_SOLVE.sample(rng, (5,), n, dtype)
    (clean,) = LU_SOLVE.run(backend, lu, piv, b)
    piv[0, 0], piv[2, -1], piv[4, 1] = -1, n, 2**31 - 1
    info = backend.put(np.full(5, 99, np.int32))
    (x,) = LU_SOLVE.run(backend, lu, piv, b, check=False, info=info)
    assert backend.get(info).tolist() == [-3, 0, -3, 0, -3]
    assert np.isnan(x[::2]).all()
    assert_same_bits(x[1::2], clean[1::2])


def test_a_wide_pivot_does_not_wrap_into_range(backend, rng):
    lu, piv, b = LU_SOLVE.sample(rng, (5,), 3, "float32")
    with pytest.raises(ValueError, match="piv has entries outside"):
        LU_SOLVE.run(backend, lu, piv.astype(np.int64) + 2**32, b)


def test_scipys_overwrite_flags_leave_the_inputs_alone(backend, rng):
    a = matrices.well_conditioned(rng, (5,), 3, "float32")
    b = matrices.uniform(rng, (5, 3, 1), "float32")
    given_a, given_b = backend.put(a), backend.put(b)
    x = shoal.lu_solve(shoal.lu_factor(given_a, True), given_b, 0, True)
    assert_close(backend.get(x), np.linalg.solve(a, b))
    assert_same_bits(backend.get(given_a), a)
    assert_same_bits(backend.get(given_b), b)
