"""What only PyCUDA has: bare allocations and contexts of its own. test_pycuda.py runs these."""

import numpy as np
import pytest
from support import driver
from support.checks import assert_close
from support.libraries import with_libraries

import shoal

pytestmark = with_libraries("pycuda")


@pytest.fixture
def in_another_context(library, a):
    """A copy of `a` in a second context, which is not current."""
    context = library.cuda.Context.get_device().make_context()
    array = library.put(a)
    context.pop()
    yield context, array
    context.push()
    array.gpudata.free()
    context.pop()
    context.detach()


def test_results_come_from_the_inputs_allocator(library, a):
    sizes = []

    def allocator(nbytes):
        sizes.append(nbytes)
        return library.cuda.mem_alloc(nbytes)

    x = shoal.det(library.gpuarray.to_gpu(a, allocator))
    assert x.allocator is allocator
    assert sizes == [a.nbytes, 37 * 4]
    assert_close(x.get(), np.linalg.det(a))


def test_a_bare_allocation(library, a):
    memory = library.cuda.mem_alloc(a.nbytes)
    library.cuda.memcpy_htod(memory, a)
    view = shoal.from_pointer(memory, a.shape, a.dtype, owner=memory)
    assert_close(shoal.inv(view).get(), np.linalg.inv(a))

    shoal.inv(view, out=view)
    x = np.empty_like(a)
    library.cuda.memcpy_dtoh(x, memory)
    assert_close(x, np.linalg.inv(a))


def test_a_view_must_stay_inside_a_bare_allocation(library):
    with pytest.raises(ValueError, match="reach outside the allocation"):
        shoal.from_pointer(library.cuda.mem_alloc(4096), (65, 4, 4), np.float32)


def test_data_in_a_context_that_is_not_current(a, in_another_context):
    context, array = in_another_context
    before = driver.current_context()
    shoal.inv(array, out=array)
    assert driver.current_context() == before
    context.push()
    x = array.get()
    context.pop()
    assert_close(x, np.linalg.inv(a))


def test_arrays_from_two_contexts_are_refused(library, a, in_another_context):
    with pytest.raises(ValueError, match="b is in another CUDA context"):
        shoal.solve(library.put(a), in_another_context[1])


def test_a_context_that_is_gone_leaves_nothing_behind(library, a):
    for _ in range(2):
        context = library.cuda.Context.get_device().make_context()
        try:
            array = library.put(a)
            x = shoal.inv(array, out=array).get()
            array.gpudata.free()
        finally:
            context.pop()
            context.detach()
        assert_close(x, np.linalg.inv(a))
