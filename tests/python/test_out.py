"""`out=` and `info=`: in place, overlapping, partly given, and refused with nothing written."""

import numpy as np
import pytest
from support import matrices
from support.backends import each_method, each_small_method
from support.checks import assert_close, assert_same_bits
from support.operations import LU_FACTOR, SLOGDET, SOLVE, each_operation, each_solver

import shoal


@each_operation
def test_out_is_filled_and_returned_and_the_inputs_are_kept(backend, rng, operation):
    inputs = operation.sample(rng, (37,), 3, "float32")
    given = [backend.put(array) for array in inputs]
    out = tuple(backend.put(np.zeros_like(answer)) for answer in operation.expected(*inputs))
    results = operation(*given, out=out)
    assert list(map(id, results)) == list(map(id, out))
    operation.assert_right(map(backend.get, out), *inputs)
    for array, original in zip(given, inputs, strict=True):
        assert_same_bits(backend.get(array), original)


@each_method
def test_inv_in_place(backend, rng, dtype, n):
    a = matrices.well_conditioned(rng, (70,), n, dtype)
    array = backend.put(a)
    assert shoal.inv(array, out=array) is array
    assert_close(backend.get(array), np.linalg.inv(a))


@each_method
def test_lu_factor_in_place_with_pivots_left_to_allocate(backend, rng, dtype, n):
    a = matrices.well_conditioned(rng, (70,), n, dtype)
    array = backend.put(a)
    lu, piv = shoal.lu_factor(array, out=(array, None))
    assert lu is array
    LU_FACTOR.assert_right([backend.get(lu), backend.get(piv)], a)


@each_solver
@each_method
@pytest.mark.parametrize("k", [1, 100])
def test_solving_in_place(backend, rng, operation, dtype, n, k):
    *others, b = operation.sample(rng, (19,), n, dtype, k)
    array = backend.put(b)
    operation(*map(backend.put, others), array, out=array)
    operation.assert_right([backend.get(array)], *others, b)


@each_small_method
def test_the_solution_may_replace_the_matrix(backend, rng, dtype, n):
    a, b = SOLVE.sample(rng, (70,), n, dtype, k=n)
    array = backend.put(a)
    shoal.solve(array, backend.put(b), out=array)
    assert_close(backend.get(array), np.linalg.solve(a, b))


def test_slogdet_with_only_its_second_output_given(backend, rng):
    a = matrices.well_conditioned(rng, (5,), 3, "float32")
    log = backend.put(np.zeros(5, np.float32))
    result = shoal.slogdet(backend.put(a), out=(None, log))
    assert result.logabsdet is log
    SLOGDET.assert_right(map(backend.get, result), a)


OVERLAPS = {
    "shifted up": lambda x: (x[:-4], x[4:]),
    "shifted down": lambda x: (x[4:], x[:-4]),
    "reversed": lambda x: (x, x[::-1]),
    "transposed": lambda x: (x, x.swapaxes(1, 2)),
    "interleaved": lambda x: (x[::2], x[1::2]),
}


@each_small_method
@pytest.mark.parametrize("overlap", OVERLAPS)
def test_any_overlap_of_input_and_output(backend, rng, dtype, n, overlap):
    expected = matrices.well_conditioned(rng, (3000,), n, dtype)
    memory = backend.put(expected)
    a, out = OVERLAPS[overlap](memory)
    shoal.inv(a, out=out)

    a, out = OVERLAPS[overlap](expected)
    out[...] = np.linalg.inv(a)
    assert_close(backend.get(memory), expected)


def test_an_output_over_a_broadcast_input(backend, rng):
    a, b = SOLVE.sample(rng, (3000,), 3, "float32")
    array = backend.put(b)
    shoal.solve(backend.put(a), array[0], out=array)
    assert_close(backend.get(array), np.linalg.solve(a, b[0]))


def test_determinants_written_into_their_own_matrices(backend, rng):
    a = matrices.well_conditioned(rng, (3000,), 3, "float32")
    array = backend.put(a)
    shoal.det(array, out=array[::-1, 0, 0])
    a[::-1, 0, 0] = np.linalg.det(a)
    assert_close(backend.get(array), a)


def test_interleaved_outputs(backend, rng):
    a = matrices.well_conditioned(rng, (37,), 3, "float32")
    pairs = backend.put(np.zeros((37, 2), np.float32))
    shoal.slogdet(backend.put(a), out=(pairs[:, 0], pairs[:, 1]))
    SLOGDET.assert_right(backend.get(pairs).T, a)


def test_a_strided_info(backend, rng):
    a = matrices.well_conditioned(rng, (4,), 3, "float32")
    a[0] = 0
    memory = backend.put(np.full(8, 99, np.int32))
    shoal.inv(backend.put(a), check=False, info=memory[::-2])
    assert backend.get(memory).tolist() == [99, 0, 99, 0, 99, 0, 99, 1]


BROADCAST = np.broadcast_to(np.full(3, 7, np.int32), (5, 3))


@pytest.mark.parametrize(
    ("name", "wrong", "error", "message"),
    [
        ("lu", np.full((4, 3, 3), 7.0), ValueError, r"out\[0\] \(lu\) must be \(5, 3, 3\), but is"),
        ("lu", np.full((1, 5, 3, 3), 7.0), ValueError, r"must be \(5, 3, 3\), but is \(1, 5, 3, "),
        ("lu", np.full((5, 3, 3), 7, "f4"), TypeError, "must be float64, but is float32"),
        ("piv", np.full((5, 3), 7, "i8"), TypeError, r"out\[1\] \(piv\) must be int32, but is int"),
        ("piv", BROADCAST, ValueError, r"out\[1\] \(piv\) has elements that share memory"),
        ("info", np.full(5, 7, "i8"), TypeError, "info must be int32, but is int64"),
        ("info", np.full(6, 7, "i4"), ValueError, r"info must be \(5,\), but is \(6,\)"),
    ],
)
def test_a_wrong_output_is_named_and_nothing_is_written(backend, rng, name, wrong, error, message):
    before = {
        "lu": np.full((5, 3, 3), 7.0),
        "piv": np.full((5, 3), 7, np.int32),
        "info": np.full(5, 7, np.int32),
    }
    lu, piv, info = map(backend.put, (before | {name: wrong}).values())
    a = backend.put(matrices.well_conditioned(rng, (5,), 3, "float64"))
    with pytest.raises(error, match=message):
        shoal.lu_factor(a, out=(lu, piv), info=info)
    for array in (lu, piv, info):
        assert np.all(backend.get(array) == 7)


def test_outputs_that_share_memory_are_refused(backend):
    a = backend.put(np.ones((5, 3, 3)))
    out, piv = backend.put(np.zeros(5)), backend.put(np.zeros((5, 3), np.int32))
    with pytest.raises(ValueError, match=r"shares memory with out\[0\] \(sign\)"):
        shoal.slogdet(a, out=(out, out))
    with pytest.raises(ValueError, match=r"info shares memory with out\[1\] \(piv\)"):
        shoal.lu_factor(a, out=(None, piv), info=piv[:, 0])


def test_the_wrong_number_of_outputs(backend):
    a = backend.put(np.eye(3))
    with pytest.raises(TypeError, match="out must be one array"):
        shoal.inv(a, out=(a, a))
    with pytest.raises(TypeError, match="out must be a tuple of 2 arrays"):
        shoal.lu_factor(a, out=a)


def test_a_read_only_output_is_refused_and_a_read_only_input_is_not():
    a = 2 * np.eye(3)
    a.flags.writeable = False
    with pytest.raises(ValueError, match="out is read-only"):
        shoal.inv(a, out=a)
    assert_close(shoal.inv(a), np.eye(3) / 2)


@pytest.mark.parametrize(
    ("out", "message"),
    [
        ([[0.0]], "out must be an array, but is list"),
        (np.zeros((1, 1), ">f8"), "native byte order"),
    ],
)
def test_an_output_is_never_converted(out, message):
    with pytest.raises(TypeError, match=message):
        shoal.inv([[2.0]], out=out)
