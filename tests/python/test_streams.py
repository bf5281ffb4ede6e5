"""Work is ordered against the caller's streams in both directions, and never waits unasked.

Each test stalls a stream and enqueues work behind it, so whatever is not ordered runs too early.
The controls withhold the stream from shoal, and must see just that.
"""

import time
import weakref

import numpy as np
import pytest
from support import driver
from support.backends import Gpu
from support.checks import assert_close
from support.libraries import GPU_LIBRARIES, with_libraries
from support.operations import DET, LU_FACTOR, SLOGDET, each_operation, with_operations
from support.producers import ArrayInterfaceOnly, unwrap

import shoal

pytestmark = pytest.mark.gpu

DLPACK = ("dlpack", "legacy_dlpack")  # which orders the consumer after the producer, but not back


def invert_late_input(library, a, array, filled_on, invert):
    """Call `invert(array)` while `array` holds 2a, and the copy of `a` into it is held back."""
    source = shoal.to_device(a)
    address = library.address(array)

    def fill_and_invert():
        driver.enqueue_copy(address, source.ptr, a.nbytes, filled_on)
        return invert(array)

    driver.write(address, 2 * a)
    fill_and_invert()
    driver.write(address, 2 * a)
    with driver.stalled(filled_on):
        return fill_and_invert()


def read_late_output(a, address, run_on, read_on, invert):
    """Return what `read_on` finds at `address`, which holds 0 until `run_on` lets `invert` run."""
    snapshot = shoal.to_device(a)

    def invert_and_read():
        invert()
        driver.enqueue_copy(snapshot.ptr, address, a.nbytes, read_on)

    invert_and_read()
    driver.write(address, 0 * a)
    with driver.stalled(run_on):
        invert_and_read()
    return snapshot.get()


@with_libraries(*GPU_LIBRARIES, without=["jax"])
@pytest.mark.parametrize("elsewhere", [False, True], ids=["no stream given", "another stream"])
def test_input_filled_late_on_the_librarys_stream(library, a, elsewhere):
    stream = library.new_stream()[0] if elsewhere else None
    with library.on_own_stream(library.put(a), library.put(0 * a)) as (own, array, out):
        invert_late_input(
            library, a, array, own, lambda x: shoal.inv(x, out=out, check=False, stream=stream)
        )
    assert_close(library.get(out), np.linalg.inv(a))


@with_libraries(*GPU_LIBRARIES)
def test_input_filled_late_on_the_stream_given(library, a):
    stream, handle = library.new_stream()
    out = shoal.to_device(0 * a)
    invert_late_input(
        library,
        a,
        library.put(a),
        handle,
        lambda x: shoal.inv(x, out=out, check=False, stream=stream),
    )
    assert_close(out.get(), np.linalg.inv(a))


@with_libraries("cupy", "torch", "numba", "pycuda")
def test_control_a_hidden_stream_gives_the_stale_answer(library, a):
    out = shoal.to_device(0 * a)
    _stream, handle = library.new_stream()
    invert_late_input(
        library,
        a,
        library.put(a),
        handle,
        lambda x: shoal.inv(ArrayInterfaceOnly(x, stream=None), out=out, check=False),
    )
    assert_close(out.get(), np.linalg.inv(2 * a))


@with_libraries("cupy", "torch", "device_array", "dlpack", "array_interface")
def test_a_new_result_of_late_input(library, a):
    with library.on_own_stream(library.put(a)) as (own, array):
        x = invert_late_input(library, a, array, own, lambda x: shoal.inv(x, check=False))
    assert_close(library.get(x), np.linalg.inv(a))


@with_libraries(*GPU_LIBRARIES, without=["jax", *DLPACK])
def test_the_librarys_stream_waits_for_the_stream_given(library, a):
    stream, handle = library.new_stream()
    with library.on_own_stream(library.put(a), library.put(a)) as (own, array, out):
        seen = read_late_output(
            a,
            library.address(out),
            handle,
            own,
            lambda: shoal.inv(array, out=out, check=False, stream=stream),
        )
    assert_close(seen, np.linalg.inv(a))


@with_libraries("cupy", "torch", "numba", "pycuda")
def test_control_a_hidden_stream_reads_the_output_too_early(library, a):
    (stream, handle), (_hidden, hidden) = library.new_stream(), library.new_stream()
    array, out = library.put(a), library.put(a)
    seen = read_late_output(
        a,
        library.address(out),
        handle,
        hidden,
        lambda: shoal.inv(array, out=out, check=False, stream=stream),
    )
    assert not seen.any()


@with_libraries("cupy", "torch", "numba", "array_interface")
def test_a_checked_call_waits_for_its_own_stream_alone(library, a):
    with library.on_own_stream(library.put(a), library.put(a)) as (_, array, out):
        driver.synchronize()
        shoal.inv(array, out=out)
        driver.write(library.address(out), 0 * a)
        with driver.stalled(driver.DEFAULT_STREAM):
            shoal.inv(array, out=out)
    assert_close(library.get(out), np.linalg.inv(a))


@with_libraries("cupy", "torch", "jax", "device_array", *DLPACK)
def test_an_input_dropped_at_once_is_not_reused_too_early(library, a):
    stream, handle = library.new_stream()
    other = unwrap(library.put(2 * a))

    def invert_then_allocate(last_reference):
        x = shoal.inv(last_reference.pop(), check=False, stream=stream)
        return x, [shoal.inv(other, check=False) for _ in range(8)]

    invert_then_allocate([library.put(a)])
    last_reference = [library.put(a)]
    with driver.stalled(handle):
        x, _ = invert_then_allocate(last_reference)
    assert_close(library.get(x), np.linalg.inv(a))


def test_an_unknown_producer_is_kept_until_the_work_is_done_and_no_longer(a):
    out = shoal.to_device(a)
    shoal.inv(ArrayInterfaceOnly(out), out=out, check=False)
    temporaries = [ArrayInterfaceOnly(shoal.to_device(a))]
    reference = weakref.ref(temporaries[0])
    with driver.stalled(driver.DEFAULT_STREAM):
        shoal.inv(temporaries.pop(), out=out, check=False)
        assert reference() is not None
    assert_close(out.get(), np.linalg.inv(a))
    deadline = time.monotonic() + 5
    while reference() is not None and time.monotonic() < deadline:
        time.sleep(0.01)
    assert reference() is None


def test_the_owner_of_a_pointer_is_kept_until_the_work_is_done(a):
    out, owner = shoal.to_device(a), shoal.to_device(a)
    shoal.inv(owner, out=out, check=False)
    views = [shoal.from_pointer(owner.ptr, a.shape, a.dtype, owner=owner)]
    reference = weakref.ref(owner)
    del owner
    with driver.stalled(driver.DEFAULT_STREAM):
        shoal.inv(views.pop(), out=out, check=False)
        assert reference() is not None
    assert_close(out.get(), np.linalg.inv(a))


def run_behind_a_stall(operation, inputs, patience=5.0, **options):
    gpu = Gpu()
    arrays = [gpu.put(array) for array in inputs]
    with gpu.own_stream() as stream:
        operation(*arrays, **options)
        with driver.stalled(stream.ptr, patience):
            results = operation(*arrays, **options)
    return [gpu.get(result) for result in results]


@each_operation
@pytest.mark.parametrize("n", [3, 256])
def test_unchecked_calls_do_not_wait(rng, operation, n):
    inputs = operation.sample(rng, (3,), n, "float32")
    operation.assert_right(run_behind_a_stall(operation, inputs, check=False), *inputs)


@with_operations(DET, SLOGDET)
def test_functions_that_cannot_fail_do_not_wait_even_to_convert(operation):
    a = np.tri(3, dtype=np.int32)[None]
    operation.assert_right(run_behind_a_stall(operation, [a]), a)


def test_control_a_checked_call_is_seen_to_wait(a):
    with pytest.raises(AssertionError, match="the host waited"):
        run_behind_a_stall(LU_FACTOR, [a], patience=1.0)


@pytest.mark.parametrize("stream", ["default", 1.0, True, -1, object()])
def test_things_that_are_no_streams_are_refused(a, stream):
    with pytest.raises(TypeError, match="stream must be a CUDA stream or its integer handle"):
        shoal.inv(shoal.to_device(a), stream=stream)


@pytest.mark.parametrize("handle", [0, 1, 2], ids=["null", "legacy", "per-thread"])
def test_the_handles_of_the_default_streams(a, handle):
    x = shoal.inv(shoal.to_device(a), check=False, stream=handle)
    assert_close(x.get(), np.linalg.inv(a))
