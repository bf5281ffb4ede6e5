"""Empty and extreme extents, long batches, and the memory on either side of a batch."""

import ctypes
import mmap

import numpy as np
import pytest
from support import matrices
from support.backends import Gpu, each_method, with_sizes
from support.checks import assert_close, assert_same_bits
from support.operations import (
    DET,
    INV,
    LU_FACTOR,
    SLOGDET,
    SOLVE,
    each_operation,
    each_solver,
    with_operations,
)

import shoal

PERIOD = 257  # long batches repeat this many matrices, which no block or vector length divides


@each_operation
@pytest.mark.parametrize("batch", [(0,), (2, 0, 3)])
def test_an_empty_batch(backend, rng, operation, batch):
    inputs = operation.sample(rng, batch, 3, "float32")
    operation.assert_right(operation.run(backend, *inputs), *inputs)


@each_operation
def test_matrices_with_no_rows(backend, rng, operation):
    inputs = operation.sample(rng, (5,), 0, "float32")
    info = backend.put(np.full(5, 99, np.int32))
    operation.assert_right(operation.run(backend, *inputs, info=info), *inputs)
    assert backend.get(info).tolist() == [0] * 5


@pytest.mark.parametrize("shape", [(2, 0, 3), (2, 3, 0)])
def test_factors_of_an_empty_rectangle(backend, shape):
    lu, piv = LU_FACTOR.run(backend, np.empty(shape, np.float32))
    assert (lu.shape, piv.shape) == (shape, (2, 0))


@each_solver
@with_sizes(
    host=[("float32", 3), ("complex128", 4), ("float64", 9), ("complex64", 33), ("float32", 65)],
    gpu=[("float32", 3), ("float64", 9), ("float32", 65)],
)
@pytest.mark.parametrize("k", [0, 2, 7, 64, 65, 1000])
def test_any_number_of_right_hand_sides(backend, rng, operation, dtype, n, k):
    inputs = operation.sample(rng, (5,), n, dtype, k)
    operation.assert_right(operation.run(backend, *inputs), *inputs)


@each_operation
def test_the_size_limit_is_named(backend, rng, operation):
    inputs = operation.sample(rng, (1,), 257, "float32")
    with pytest.raises(ValueError, match=rf"shoal\.{operation.name}: .*257, 257.* limited to 256"):
        operation.run(backend, *inputs)


@each_operation
@each_method
def test_guards_around_a_batch_are_neither_used_nor_changed(backend, rng, operation, dtype, n):
    width = 64  # elements, so that the arrays stay aligned

    def guarded(array):
        guard = np.full(width, np.nan if array.dtype.kind in "fc" else -7, array.dtype)
        memory = backend.put(np.concatenate([guard, array.ravel(), guard]))
        return memory[width : width + array.size].reshape(array.shape), memory, guard

    sample = operation.sample(rng, (257,), n, dtype)
    answers = (*operation.expected(*sample), np.zeros(257, np.int32))
    for count in (0, 1, 31, 33, 257):
        inputs = [guarded(array[:count])[0] for array in sample]
        written = [guarded(np.full_like(answer[:count], 99)) for answer in answers]
        *out, info = (view for view, _, _ in written)
        operation(*inputs, out=tuple(out), info=info)
        for (view, memory, guard), answer in zip(written, answers, strict=True):
            assert_close(backend.get(view), answer[:count], operation.condition(n))
            assert_same_bits(backend.get(memory[:width]), guard)
            assert_same_bits(backend.get(memory[-width:]), guard)


def beside_a_forbidden_page(array, side):
    """Copy `array` so that touching the byte before or after it is a segmentation fault."""
    page = mmap.PAGESIZE
    room = -(-array.nbytes // page) * page
    memory = np.frombuffer(mmap.mmap(-1, room + 2 * page), np.uint8)
    for start in (0, page + room):
        address = ctypes.c_void_p(memory.ctypes.data + start)
        assert ctypes.CDLL(None).mprotect(address, ctypes.c_size_t(page), 0) == 0
    offset = page if side == "before" else page + room - array.nbytes
    copy = np.ndarray(array.shape, array.dtype, memory, offset)
    copy[...] = array
    return copy


@each_operation
@pytest.mark.parametrize("side", ["before", "after"])
@pytest.mark.parametrize("dtype", ["float32", "float64", "complex64"])
def test_the_cpu_reads_nothing_outside_a_batch(rng, operation, side, dtype):
    for n in (1, 2, 3, 5, 9):
        for count in (1, 16, 33):
            inputs = operation.sample(rng, (count,), n, dtype)
            results = operation(*(beside_a_forbidden_page(array, side) for array in inputs))
            operation.assert_right(results, *inputs)


def repeated(array, count):
    return np.resize(array, (count, *array.shape[1:]))


@each_operation
@pytest.mark.parametrize("count", [65_537, 600_000])
def test_batches_longer_than_a_grid_axis(backend, rng, operation, count):
    inputs = operation.sample(rng, (PERIOD,), 3, "float32")
    results = operation.run(backend, *(repeated(array, count) for array in inputs))
    for result, expected in zip(results, operation.expected(*inputs), strict=True):
        assert_close(result, repeated(expected, count))


@pytest.mark.gpu
@with_operations(INV, SLOGDET)
def test_more_large_matrices_than_resident_blocks(rng, operation):
    (a,) = operation.sample(rng, (7,), 256, "float32")
    results = operation.run(Gpu(), repeated(a, 700))
    for result, expected in zip(results, operation.expected(a), strict=True):
        assert_close(result[:7], expected)
        assert np.array_equal(result, repeated(result[:7], 700))


@pytest.mark.gpu
def test_a_block_for_each_of_65537_matrices(rng):
    a, b = SOLVE.sample(rng, (PERIOD,), 65, "float32")
    (x,) = SOLVE.run(Gpu(), a[0], repeated(b, 65_537))
    assert_close(x, repeated(np.linalg.solve(a[0], b), 65_537))


def test_failures_throughout_millions_of_matrices(backend):
    count = 2**22 + 1000  # a checked launch on a GPU covers 2²²
    failed = [0, 2**21, 2**22 - 1, 2**22, count - 1]
    a = np.full((count, 1, 1), 4, np.float32)
    a[failed] = 0
    with pytest.raises(shoal.LinAlgError, match=f"5 of {count} matrices") as caught:
        shoal.inv(backend.put(a))
    assert caught.value.indices == [(index,) for index in failed]
    x = backend.get(caught.value.result).ravel()
    assert np.flatnonzero(x != 0.25).tolist() == failed

    a[failed] = 4
    assert np.all(INV.run(backend, a)[0] == 0.25)


def test_host_offsets_beyond_32_bits(rng, tmp_path):
    sparse = np.memmap(tmp_path / "sparse", np.float32, "w+", shape=(5, 2**29 + 16))
    (tmp_path / "sparse").unlink()
    a = matrices.well_conditioned(rng, (5,), 4, "float32")
    view = sparse[:, :16].reshape(5, 4, 4)
    view[...] = a
    shoal.inv(view, out=view)
    assert_close(np.array(sparse[:, :16]).reshape(a.shape), np.linalg.inv(a))


@pytest.mark.gpu
def test_more_than_2_to_the_31_elements(cupy, rng):
    gpu = Gpu()
    count = 2**27 + PERIOD
    if cupy.cuda.Device().mem_info[0] < 10 * 2**30:
        pytest.skip("needs 10 GiB of free GPU memory")
    a = matrices.well_conditioned(rng, (PERIOD,), 4, "float32")

    def assert_repeats(result, expected):
        for start in (0, 2**25 - 100, 2**26 - 100, count - 2 * PERIOD):
            wanted = expected[np.arange(start, start + 2 * PERIOD) % PERIOD]
            assert_close(gpu.get(result[start : start + 2 * PERIOD]), wanted)

    with cupy.cuda.using_allocator(cupy.cuda.MemoryPool().malloc):  # so that it is given back
        batch = cupy.empty((count, 4, 4), np.float32)
        batch[:PERIOD].set(a)
        filled = PERIOD
        while filled < count:
            part = batch[filled : 2 * filled]
            part.data.copy_from_device(batch.data, part.nbytes)
            filled *= 2
        assert_repeats(shoal.det(batch[::-1])[::-1], *DET.expected(a))
        assert_repeats(shoal.inv(batch, out=batch, check=False), *INV.expected(a))
