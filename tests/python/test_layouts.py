"""Any strides give the answer that a copy would, and results are laid out as their input is."""

import numpy as np
import pytest
from support import layouts, matrices
from support.backends import each_method, each_small_method, with_sizes
from support.checks import assert_close
from support.operations import INV, LU_FACTOR, LU_SOLVE, SLOGDET, SOLVE, with_operations

import shoal

COUNT = 131


@with_operations(INV, SOLVE)
@with_sizes(
    host=[("float32", 3), ("float32", 4), ("complex128", 2), ("float64", 9), ("complex64", 20)],
    gpu=[("float32", 3), ("float64", 9), ("float32", 65)],
)
@pytest.mark.parametrize("layout", layouts.ALL)
def test_inputs_and_outputs_in_any_layout(backend, rng, operation, dtype, n, layout):
    inputs = operation.sample(rng, (COUNT,), n, dtype, k=2)
    (expected,) = operation.expected(*inputs)
    out = backend.put(layout(np.zeros_like(expected)))
    operation.run(backend, *map(layout, inputs), out=out)
    assert_close(backend.get(out), expected)


@with_operations(SLOGDET, LU_FACTOR, LU_SOLVE)
@each_small_method
@pytest.mark.parametrize("layout", [layouts.transposed, layouts.batch_last, layouts.sliced])
def test_the_other_operations_in_each_kind_of_layout(backend, rng, operation, dtype, n, layout):
    inputs = operation.sample(rng, (COUNT,), n, dtype)
    operation.assert_right(operation.run(backend, *map(layout, inputs)), *inputs)


@each_method
@pytest.mark.parametrize("layout", layouts.DENSE)
def test_the_result_keeps_a_dense_layout(backend, rng, dtype, n, layout):
    a = layout(matrices.well_conditioned(rng, (COUNT,), n, dtype))
    x = shoal.inv(backend.put(a))
    assert x.strides == a.strides
    assert_close(backend.get(x), np.linalg.inv(a))


@pytest.mark.parametrize("layout", [layouts.sliced, layouts.reversed_everywhere])
def test_the_result_of_a_view_with_gaps_or_reversals_is_plain(backend, rng, layout):
    a = matrices.well_conditioned(rng, (COUNT,), 3, "float32")
    x = shoal.inv(backend.put(layout(a)))
    assert x.strides == a.strides
    assert_close(backend.get(x), np.linalg.inv(a))


def test_a_solution_is_laid_out_as_its_right_hand_sides(backend, rng):
    a, b = SOLVE.sample(rng, (COUNT,), 3, "float32", k=2)
    x = shoal.solve(backend.put(a), backend.put(layouts.batch_last(b)))
    assert x.strides == layouts.batch_last(b).strides
    assert_close(backend.get(x), np.linalg.solve(a, b))


def test_matrix_axes_first_stay_first(backend, rng):
    a = matrices.well_conditioned(rng, (COUNT,), 3, "float32")
    x = shoal.inv(backend.put(a.transpose(1, 2, 0).copy()), axes=(0, 1))
    assert x.flags.c_contiguous
    assert_close(backend.get(x), np.linalg.inv(a).transpose(1, 2, 0))


@each_small_method
def test_different_layouts_in_and_out(backend, rng, dtype, n):
    a = matrices.well_conditioned(rng, (COUNT,), n, dtype)
    for source, target in [(layouts.batch_last, np.copy), (np.copy, layouts.batch_last)]:
        out = backend.put(target(np.zeros_like(a)))
        shoal.inv(backend.put(source(a)), out=out)
        assert_close(backend.get(out), np.linalg.inv(a))


@each_small_method
def test_the_gaps_in_an_output_are_untouched(backend, rng, dtype, n):
    a = matrices.well_conditioned(rng, (COUNT,), n, dtype)
    expected = np.full((COUNT, 2 * n, 3 * n), 7, dtype)
    big = backend.put(expected)
    shoal.inv(backend.put(layouts.sliced(a)), out=big[:, ::2, ::3])
    expected[:, ::2, ::3] = np.linalg.inv(a)
    assert_close(backend.get(big), expected)


def test_a_batch_without_its_first_matrix(backend, rng):
    a = matrices.well_conditioned(rng, (COUNT,), 3, "float32")
    assert_close(backend.get(shoal.inv(backend.put(a)[1:])), np.linalg.inv(a[1:]))


@with_operations(INV, SOLVE)
@each_method
def test_a_broadcast_view_of_one_matrix(backend, rng, operation, dtype, n):
    a, *others = operation.sample(rng, (COUNT,), n, dtype)
    a = np.broadcast_to(a[0], a.shape)
    operation.assert_right(operation.run(backend, a, *others), a, *others)


@each_small_method
def test_a_right_hand_side_that_is_one_broadcast_number(backend, rng, dtype, n):
    a = matrices.well_conditioned(rng, (COUNT,), n, dtype)
    b = np.broadcast_to(np.ones((), dtype), (COUNT, n, 2))
    SOLVE.assert_right(SOLVE.run(backend, a, b), a, b)


@each_small_method
def test_batch_axes_that_cannot_be_merged(backend, rng, dtype, n):
    a = matrices.well_conditioned(rng, (5, 6, 7), n, dtype)[::2, ::-1, 1:].swapaxes(0, 2)
    INV.assert_right(INV.run(backend, a), a)


def test_matrices_that_are_overlapping_windows(backend, rng):
    signal = np.resize(np.float32([1, 0, 0]), 200) + matrices.uniform(rng, 200, "float32") / 8
    a = np.lib.stride_tricks.as_strided(signal, (196, 3, 3), (4, 4, 4), writeable=False)
    INV.assert_right(INV.run(backend, a), a)
