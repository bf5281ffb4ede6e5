"""The same calls with every array library, whose own arrays come back."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from support import driver, matrices
from support.backends import DTYPES
from support.checks import assert_close
from support.libraries import GPU_LIBRARIES, with_libraries
from support.operations import DET, INV, LU_FACTOR, SOLVE, each_operation

import shoal

JAX = ("jax", "jax_cpu")  # its arrays are read-only, and have no strides


@each_operation
@with_libraries()
def test_results_are_the_librarys_own_arrays(library, rng, operation):
    inputs = operation.sample(rng, (37,), 3, "float32")
    results = operation(*map(library.put, inputs))
    assert all(isinstance(result, library.result_type) for result in results)
    operation.assert_right(map(library.get, results), *inputs)


@pytest.mark.parametrize("dtype", DTYPES)
@with_libraries()
def test_every_type(library, rng, dtype):
    a = matrices.well_conditioned(rng, (37,), 4, dtype)
    INV.assert_right(INV.run(library, a), a)


@pytest.mark.parametrize("dtype", ["bool", "int32"])
@with_libraries()
def test_other_types_are_converted(library, dtype):
    a = np.tri(3, dtype=dtype)[None]
    INV.assert_right(INV.run(library, a), a)


@with_libraries()
def test_a_single_matrix(library, a):
    INV.assert_right(INV.run(library, a[0]), a[0])
    DET.assert_right(DET.run(library, a[0]), a[0])


@with_libraries()
def test_an_empty_batch(library, a):
    INV.assert_right(INV.run(library, a[:0]), a[:0])


@with_libraries()
def test_one_matrix_against_a_batch(library, rng, a):
    b = matrices.uniform(rng, (37, 3, 1), "float32")
    SOLVE.assert_right(SOLVE.run(library, a[0], b), a[0], b)


@with_libraries()
def test_a_slice_with_an_offset_and_gaps(library, a):
    x = shoal.inv(library.put_slice(a, np.s_[1::2]))
    assert_close(library.get(x), np.linalg.inv(a[1::2]))


@with_libraries()
def test_matrix_axes_first(library, a):
    (x,) = INV.run(library, a.transpose(1, 2, 0).copy(), axes=(0, 1))
    assert_close(x, np.linalg.inv(a).transpose(1, 2, 0))


@with_libraries(without=JAX)
def test_fortran_order_is_kept(library, a):
    a = np.asfortranarray(a)
    x = shoal.inv(library.put(a))
    assert library.strides(x) == a.strides
    assert_close(library.get(x), np.linalg.inv(a))


@with_libraries(without=JAX)
def test_in_place_with_info(library, a):
    a[5] = 0
    array, info = library.put(a), library.put(np.full(37, 99, np.int32))
    lu, piv = shoal.lu_factor(array, out=(array, None), info=info)
    assert lu is array
    assert library.get(info).tolist() == [int(index == 5) for index in range(37)]
    LU_FACTOR.assert_right([library.get(array)[:5], library.get(piv)[:5]], a[:5])


@with_libraries()
def test_an_error_holds_the_librarys_own_array(library, a):
    a[-1] = 0
    with pytest.raises(shoal.LinAlgError) as caught:
        shoal.inv(library.put(a))
    assert caught.value.indices == [(36,)]
    assert isinstance(caught.value.result, library.result_type)
    x = library.get(caught.value.result)
    assert np.isnan(x[-1]).all()
    assert_close(x[:-1], np.linalg.inv(a[:-1]))


@with_libraries()
def test_a_result_outlives_its_input_and_later_calls(library, a):
    x = shoal.inv(library.put(a), check=False)
    for _ in range(3):
        shoal.inv(library.put(2 * a))
    assert_close(library.get(shoal.inv(x)), a)


@with_libraries("torch_cpu", "jax_cpu")
def test_lists_and_numpy_arrays_mix_with_a_librarys_host_arrays(library):
    x = shoal.solve(2 * np.eye(2), library.put(np.ones(2)))
    assert isinstance(x, library.result_type)
    assert library.get(x).tolist() == [0.5, 0.5]
    assert library.get(shoal.solve(library.put(2 * np.eye(2)), [1, 1])).tolist() == [0.5, 0.5]


@with_libraries(*GPU_LIBRARIES)
def test_nothing_moves_between_host_and_gpu_unasked(library, a):
    array = library.put(a)
    with pytest.raises(ValueError, match="a is on GPU 0, but b is in host memory"):
        shoal.solve(array, a)
    with pytest.raises(ValueError, match="a is in host memory, but b is on GPU 0"):
        shoal.solve(a, array)
    with pytest.raises(ValueError, match="but out is in host memory"):
        shoal.inv(array, out=a)
    with pytest.raises(ValueError, match="but info is in host memory"):
        shoal.inv(array, info=np.zeros(37, np.int32))


@with_libraries(*GPU_LIBRARIES)
def test_gpu_arrays_of_two_libraries_in_one_call(library, rng, a):
    b = matrices.uniform(rng, (37, 3, 1), "float32")
    x = shoal.solve(library.put(a), shoal.to_device(b))
    assert isinstance(x, library.result_type)
    assert_close(library.get(x), np.linalg.solve(a, b))


@with_libraries(*GPU_LIBRARIES)
def test_the_callers_context_is_left_as_it_was(library, a):
    array, singular = library.put(a), library.put(0 * a)
    driver.synchronize()
    context = driver.current_context()
    shoal.inv(array)
    assert driver.current_context() == context
    with pytest.raises(shoal.LinAlgError):
        shoal.inv(singular)
    assert driver.current_context() == context


@with_libraries(without=["pycuda"])  # which allocates only on a thread that pushed its context
def test_a_call_from_a_new_thread(library, a):
    array = library.put(a)
    with ThreadPoolExecutor(1) as thread:
        x = thread.submit(shoal.inv, array).result()
    assert_close(library.get(x), np.linalg.inv(a))


@with_libraries("device_array", "pycuda")
def test_a_thread_with_no_context_is_left_with_none(library, a):
    array = library.put(a)

    def invert():
        before = driver.current_context()
        shoal.inv(array, out=array)
        return before, driver.current_context()

    with ThreadPoolExecutor(1) as thread:
        assert thread.submit(invert).result() == (None, None)
    assert_close(library.get(array), np.linalg.inv(a))
