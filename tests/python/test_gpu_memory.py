"""Where a GPU result is allocated, and what happens when it cannot be."""

import numpy as np
import pytest
from support import driver
from support.checks import assert_close
from support.libraries import with_libraries

import shoal

pytestmark = pytest.mark.gpu

TOO_MANY = 2**40


@with_libraries("cupy")
def test_cupy_results_come_from_the_current_allocator(library, a):
    array, pool = library.put(a), library.cupy.cuda.MemoryPool()
    with library.cupy.cuda.using_allocator(pool.malloc):
        shoal.inv(array, out=array)
        assert pool.total_bytes() == 0
        x = shoal.inv(array)
    assert pool.used_bytes() >= a.nbytes
    del x
    assert pool.used_bytes() == 0


@with_libraries("numba")
def test_a_numba_result_is_on_its_inputs_stream(library, a):
    stream = library.cuda.stream()
    x = shoal.inv(library.cuda.to_device(a, stream=stream), check=False)
    assert x.stream is stream
    host = x.copy_to_host()
    stream.synchronize()
    assert_close(host, np.linalg.inv(a))


def test_a_result_too_large_is_a_memory_error_and_the_next_call_works(a):
    array = shoal.to_device(a)
    endless = shoal.from_pointer(array.ptr, (TOO_MANY, 3, 3), a.dtype, (0, 12, 4), array)
    with pytest.raises(MemoryError, match=r"the GPU is out of memory\. Free some"):
        shoal.inv(endless)
    assert_close(shoal.inv(array).get(), np.linalg.inv(a))


@with_libraries("cupy")
def test_a_librarys_own_memory_error_is_passed_on(library, a):
    array = library.put(a)
    with pytest.raises(MemoryError):
        shoal.inv(library.cupy.broadcast_to(array[0], (TOO_MANY, 3, 3)))
    assert_close(shoal.inv(array).get(), np.linalg.inv(a))


def test_an_unaligned_output_is_refused(a):
    memory = shoal.to_device(np.zeros(a.nbytes + 1, np.uint8))
    out = shoal.from_pointer(memory.ptr + 1, a.shape, a.dtype, owner=memory)
    with pytest.raises(ValueError, match="out and info must be aligned"):
        shoal.inv(shoal.to_device(a), out=out)
    assert not memory.get().any()


def test_a_gpu_that_does_not_exist(a):
    with pytest.raises(ValueError, match="there is no GPU 99"):
        shoal.to_device(a, device=99)


@with_libraries("cupy")
def test_data_on_a_gpu_that_is_not_current(library, a):
    if driver.gpu_count() < 2:
        pytest.skip("needs two GPUs")
    cuda = library.cupy.cuda
    with cuda.Device(1):
        far = library.put(a)
    near = library.put(a)
    x = shoal.inv(far)
    assert (x.device.id, cuda.Device().id) == (1, 0)
    assert_close(x.get(), np.linalg.inv(a))

    x = shoal.inv(shoal.to_device(a, device=1))
    assert (x.device, cuda.Device().id) == (1, 0)
    assert_close(x.get(), np.linalg.inv(a))
    with pytest.raises(ValueError, match="a is on GPU 0, but b is on GPU 1"):
        shoal.solve(near, far)
