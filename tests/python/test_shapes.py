"""Broadcasting, vectors and `axes=`, and the errors that wrong shapes and arguments get."""

import numpy as np
import pytest
from support import matrices
from support.checks import assert_close
from support.operations import (
    DET,
    INV,
    LU_SOLVE,
    SOLVE,
    each_operation,
    each_solver,
    scipy_lu_factor,
)

import shoal


@each_operation
@pytest.mark.parametrize("batch", [(), (1,), (2, 3), (2, 1, 3, 1, 2)])
def test_any_number_of_batch_axes(backend, rng, operation, batch):
    inputs = operation.sample(rng, batch, 3, "float32")
    info = backend.put(np.full(batch, 99, np.int32))
    operation.assert_right(operation.run(backend, *inputs, info=info), *inputs)
    assert not backend.get(info).any()


def test_as_many_axes_as_numpy_allows():
    shape = (2, *[1] * 60, 2, 1, 1)
    assert_close(shoal.inv(np.full(shape, 4.0)), np.full(shape, 0.25))


def test_one_host_matrix_gives_numpy_scalars():
    a = np.diag(np.complex64([2, -4]))
    result = shoal.slogdet(a)
    assert type(shoal.det(a)) is np.complex64
    assert (type(result.sign), type(result.logabsdet)) == (np.complex64, np.float32)
    assert result._fields == np.linalg.slogdet(a)._fields


@each_solver
@pytest.mark.parametrize(
    ("batch_a", "batch_b"),
    [((), (37,)), ((37,), ()), ((1,), (37,)), ((4, 1), (5,)), ((2, 1, 3), (4, 1)), ((0,), (1,))],
)
def test_batches_broadcast(backend, rng, operation, batch_a, batch_b):
    *others, _ = operation.sample(rng, batch_a, 3, "float32")
    b = matrices.uniform(rng, (*batch_b, 3, 1), "float32")
    operation.assert_right(operation.run(backend, *others, b), *others, b)


def test_factors_and_pivots_broadcast_separately(backend, rng):
    lu, piv, b = LU_SOLVE.sample(rng, (5,), 3, "float32")
    results = LU_SOLVE.run(backend, lu, piv[0], b)
    LU_SOLVE.assert_right(results, lu, np.broadcast_to(piv[0], piv.shape), b)


@each_solver
def test_one_vector_for_every_matrix(backend, rng, operation):
    *others, b = operation.sample(rng, (5,), 3, "float32")
    operation.assert_right(operation.run(backend, *others, b[0, :, 0]), *others, b[0, :, 0])


@each_solver
def test_vector_decides_what_a_square_b_means(backend, rng, operation):
    *others, b = operation.sample(rng, (3,), 3, "float32")
    square = b[..., 0]
    (vectors,) = operation.run(backend, *others, square, vector=True)
    operation.assert_right([vectors[..., None]], *others, b)
    operation.assert_right(operation.run(backend, *others, square), *others, square)


def batch_to_back(array):
    return np.moveaxis(array, 0, -1).copy()


@each_operation
def test_a_pair_of_axes_serves_every_operand(backend, rng, operation):
    inputs = operation.sample(rng, (37,), 3, "float32")
    results = operation.run(backend, *map(batch_to_back, inputs), axes=(0, 1))
    operation.assert_right([np.moveaxis(result, -1, 0) for result in results], *inputs)


def test_a_vector_takes_the_first_of_a_pair_of_axes(backend, rng):
    a, b = SOLVE.sample(rng, (37,), 3, "float32")
    (x,) = SOLVE.run(backend, batch_to_back(a), batch_to_back(b)[:, 0], axes=(0, 1), vector=True)
    assert_close(x.T, np.linalg.solve(a, b)[..., 0])


def test_the_default_axes_spelled_out_change_nothing(backend, rng):
    a, b = SOLVE.sample(rng, (3,), 3, "float32")
    (x,) = SOLVE.run(backend, a, b[..., 0], axes=(-2, -1), vector=True)
    assert_close(x, np.linalg.solve(a, b)[..., 0])


def test_swapped_axes_transpose_the_matrix(backend, rng):
    a, b = SOLVE.sample(rng, (5,), 3, "float32")
    (x,) = SOLVE.run(backend, a, b, axes=[(-1, -2), (1, 2), (1, 2)])
    assert_close(x, np.linalg.solve(a.mT, b))


def test_a_list_gives_each_operand_its_own_axes(backend, rng):
    a = matrices.well_conditioned(rng, (4, 5), 3, "float32")
    (x,) = INV.run(backend, a.transpose(2, 0, 3, 1).copy(), axes=[(0, 2), (-1, 1)])
    assert_close(x, np.linalg.inv(a).transpose(0, 3, 1, 2))


@pytest.mark.parametrize("axes", [[(0, 1)], [(0, 1), ()]])
def test_scalar_outputs_may_be_left_out_of_the_list(backend, rng, axes):
    a = matrices.well_conditioned(rng, (37,), 3, "float32")
    DET.assert_right(DET.run(backend, batch_to_back(a), axes=axes), a)


def test_an_integer_in_the_list_is_a_vectors_axis(backend, rng):
    a = matrices.well_conditioned(rng, (37,), 3, "float32")
    _, piv = shoal.lu_factor(backend.put(a), axes=[(1, 2), (1, 2), 0])
    assert_close(backend.get(piv).T, scipy_lu_factor(a)[1])


@pytest.mark.parametrize(
    ("a", "b", "message"),
    [
        ((), (3,), r"a is \(\), but needs at least 2 dimensions"),
        ((3,), (3,), r"a is \(3,\), but needs at least 2 dimensions"),
        ((3, 3), (), r"b is \(\), but needs at least"),
        ((5, 3, 4), (3,), r"a is \(5, 3, 4\), but its matrices must be square"),
        ((9, 4, 4), (9, 3, 1), r"a is \(9, 4, 4\), so b needs 4 rows, but b is \(9, 3, 1\)$"),
        ((9, 4, 4), (3,), r"a is \(9, 4, 4\), so b needs 4 entries"),
        ((9, 4, 4), (9, 4), r".* For a batch of vectors, pass vector=True"),
        ((9, 4, 4), (8, 4, 1), r".* batches of shape \(9,\) and \(8,\) do not broadcast"),
    ],
)
def test_wrong_shapes(backend, a, b, message):
    with pytest.raises(ValueError, match=rf"^shoal\.solve: {message}"):
        SOLVE.run(backend, np.ones(a), np.ones(b))


@pytest.mark.parametrize(
    ("axes", "error", "message"),
    [
        ((0, 3), ValueError, "axes names axis 3, but a has 3 dimensions"),
        ((-4, 0), ValueError, "axes names axis -4"),
        ((1, -2), ValueError, "axes names axis 1 of a twice"),
        ((0, 1, 2), ValueError, "axes must name 2 axes for a, but names 3"),
        ((), ValueError, "axes must name 2 axes for a, but names 0"),
        ([(0, 1)], ValueError, "axes needs an entry for each of the 2 inputs and outputs"),
        ([(0, 1), (0,)], ValueError, "axes must name 2 axes for out"),
        (1, TypeError, "axes must be a pair of integers"),
        ("01", TypeError, "axes must be a pair of integers"),
        ((0.0, 1.0), TypeError, "axes must be a pair of integers"),
    ],
)
def test_wrong_axes(axes, error, message):
    with pytest.raises(error, match=rf"^shoal\.inv: {message}"):
        shoal.inv(np.ones((3, 3, 3)), axes=axes)


@pytest.mark.parametrize(
    ("factors", "trans", "error", "message"),
    [
        (np.eye(2), 0, TypeError, "lu_and_piv must be the pair"),
        ((np.eye(2), [0, 1]), 3, ValueError, "trans must be 0, 1 or 2, but is 3"),
        ((np.eye(2), [0.0, 1.0]), 0, TypeError, "piv must hold integers, but is float64"),
        ((np.eye(2), [0, 1, 2]), 0, ValueError, r"lu is \(2, 2\), so piv needs 2 entries"),
    ],
)
def test_wrong_arguments_to_lu_solve(factors, trans, error, message):
    with pytest.raises(error, match=rf"^shoal\.lu_solve: {message}"):
        shoal.lu_solve(factors, np.ones(2), trans)
