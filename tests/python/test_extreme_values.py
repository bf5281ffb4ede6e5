"""Values that break the obvious fast methods: cofactors, running products, textbook division."""

import numpy as np
import pytest
from support import matrices
from support.backends import DTYPES, each_method, with_sizes
from support.checks import assert_close, backward_errors
from support.operations import DET, INV, LU_FACTOR, SLOGDET, SOLVE

each_dtype = pytest.mark.parametrize("dtype", DTYPES)


@pytest.mark.parametrize("scale", [1e-12, 1e10])
def test_a_scaled_identity_whose_determinant_is_out_of_range(backend, scale):
    (x,) = INV.run(backend, scale * np.eye(4, dtype=np.float32))
    np.testing.assert_allclose(x, np.eye(4) / scale, rtol=2e-7)


def test_three_small_singular_values(backend, rng):
    a = matrices.with_singular_values(rng, 1000, [1, 1e-3, 1e-3, 1e-3], "float32")
    (x,) = INV.run(backend, a)
    exact = np.linalg.inv(matrices.widen(a))
    errors = np.linalg.matrix_norm(x - exact) / np.linalg.matrix_norm(exact)
    assert errors.max() < 1e-4


@with_sizes(host=[("float32", n) for n in (4, 8, 16)], gpu=[("float32", 4), ("float32", 16)])
def test_solve_is_backward_stable_with_two_columns_nearly_equal(backend, rng, dtype, n):
    a = matrices.uniform(rng, (500, n, n), dtype)
    a[..., 1] = a[..., 0] + 1e-4 * matrices.uniform(rng, (500, n), dtype)
    a = a[np.linalg.cond(matrices.widen(a)) < 1e6]
    b = a @ matrices.uniform(rng, (len(a), n, 1), dtype)
    (x,) = SOLVE.run(backend, a, b)
    assert backward_errors(a, x, b).max() < 2


@pytest.mark.parametrize("step", [1, -1], ids=["large first", "small first"])
def test_det_survives_partial_products_out_of_range(backend, step):
    a = np.diag(np.float32([1e12] * 4 + [1e-12] * 4)[::step])[None]
    assert DET.run(backend, a)[0] == pytest.approx([1], rel=1e-6)


@each_dtype
def test_det_overflows_only_when_the_determinant_does(backend, dtype):
    scale = matrices.extreme_scale(dtype)
    a = (np.array([scale, 1 / scale])[:, None, None] * np.eye(4)).astype(dtype)
    assert DET.run(backend, a)[0].tolist() == [np.inf, 0]
    sign, log = SLOGDET.run(backend, a)
    assert sign.tolist() == [1, 1]
    np.testing.assert_allclose(log, np.log(scale) * np.array([4, -4]), 4 * np.finfo(dtype).eps)


@pytest.mark.parametrize(("value", "inverse"), [(1e-25, 5e24), (1e25, 5e-26)])
def test_complex_division_does_not_square_the_modulus(backend, value, inverse):
    a = np.array([[[value + value * 1j]]], np.complex64)
    np.testing.assert_allclose(*INV.run(backend, a), inverse - inverse * 1j, rtol=5e-7)
    sign, log = SLOGDET.run(backend, a)
    np.testing.assert_allclose(sign, (1 + 1j) / np.sqrt(2), rtol=5e-7)
    np.testing.assert_allclose(log, np.log(value * np.sqrt(2)), rtol=5e-7)


@each_method
@pytest.mark.parametrize("power", [1, -1], ids=["huge", "tiny"])
def test_scaling_the_matrix_scales_the_answer(backend, rng, dtype, n, power):
    scale = matrices.extreme_scale(dtype) ** power
    a, b = SOLVE.sample(rng, (5,), n, dtype)
    assert_close(INV.run(backend, a * scale)[0] * scale, np.linalg.inv(a))
    assert_close(SOLVE.run(backend, a * scale, b)[0] * scale, np.linalg.solve(a, b))


@each_method
def test_subnormal_pivots(backend, dtype, n):
    pivot = 4 * np.finfo(dtype).smallest_subnormal
    a = np.eye(n, dtype=dtype)[None].copy()
    a[0, :2, 0] = pivot, pivot / 2

    lu, piv = LU_FACTOR.run(backend, a)
    assert (lu[0, 0, 0], lu[0, 1, 0]) == (pivot, 0.5)
    assert piv[0].tolist() == list(range(n))
    assert DET.run(backend, a)[0].tolist() == [pivot]
    assert SLOGDET.run(backend, a)[1] == pytest.approx([np.log(float(pivot))], rel=1e-6)
    np.testing.assert_array_equal(SOLVE.run(backend, a, a[..., :1].copy())[0][0], np.eye(n, 1))


@each_method
def test_inverses_at_both_ends_of_the_range(backend, dtype, n):
    large = 2.0 ** (np.finfo(dtype).maxexp - 1)  # its reciprocal is subnormal
    a = (np.array([large, 1 / large])[:, None, None] * np.eye(n)).astype(dtype)
    np.testing.assert_array_equal(*INV.run(backend, a), a[::-1])
