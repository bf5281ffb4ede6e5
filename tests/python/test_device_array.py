"""`DeviceArray`: to the GPU and back, and on to other libraries without a copy."""

import copy
import pickle
import weakref

import numpy as np
import pytest
from support import driver, layouts
from support.checks import assert_close, assert_same_bits
from support.libraries import load, with_libraries

import shoal

pytestmark = pytest.mark.gpu


@pytest.mark.parametrize(
    "host",
    [
        np.arange(24.0).reshape(2, 3, 4)[:, ::-1, ::2],
        np.arange(5, dtype=np.int16),
        np.array(1j, np.complex64),
        np.empty((0, 3), np.float32),
        np.array([(1, 2.5), (3, 4.5)], "u1,f8"),
    ],
    ids=["strided", "integers", "scalar", "empty", "records"],
)
def test_there_and_back(host):
    array = shoal.to_device(host)
    for name in ("shape", "dtype", "ndim", "size", "nbytes"):
        assert getattr(array, name) == getattr(host, name)
    assert_same_bits(array.get(), host)


def test_lists_and_big_endian_arrays_arrive_as_native_numbers():
    assert_same_bits(shoal.to_device([[1.0, 2.0]]).get(), np.array([[1.0, 2.0]]))
    assert_same_bits(shoal.to_device(np.arange(3, dtype=">f4")).get(), np.arange(3, dtype="f4"))


def test_it_describes_itself_and_is_never_copied_to_the_host_silently(a):
    array = shoal.to_device(a)
    assert repr(array) == "DeviceArray(shape=(37, 3, 3), dtype=float32, device=0)"
    assert len(array) == 37
    with pytest.raises(TypeError, match=r"call \.get\(\)"):
        np.asarray(array)


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_a_duplicate_has_memory_of_its_own(a, duplicate):
    array = shoal.to_device(a)
    other = duplicate(array)
    shoal.inv(array, out=array)
    assert_same_bits(other.get(), a)


@pytest.mark.parametrize("layout", layouts.ALL)
def test_get_follows_any_strides(a, layout):
    assert_same_bits(load("device_array").put(layout(a)).get(), a)


@with_libraries("cupy", "torch", "jax")
def test_export_by_dlpack_shares_memory_and_keeps_it_alive(library, a):
    array = shoal.inv(shoal.to_device(a))
    address, reference = array.ptr, weakref.ref(array)
    imported = library.from_dlpack(array)
    del array
    assert reference() is not None
    assert library.address(imported) == address
    assert_close(library.get(imported), np.linalg.inv(a))


@with_libraries("cupy", "torch", "numba")
def test_export_by_the_array_interface_shares_memory(library, a):
    array = shoal.inv(shoal.to_device(a))
    imported = library.from_array_interface(array)
    assert library.address(imported) == array.ptr
    assert_close(library.get(imported), np.linalg.inv(a))


@with_libraries("cupy", "torch")
def test_export_keeps_strides_and_ends_with_its_last_user(library, a):
    a = np.asfortranarray(a)
    array = load("device_array").put(a)
    reference = weakref.ref(array)
    imported = library.from_dlpack(array)
    assert library.strides(imported) == a.strides
    assert_same_bits(library.get(imported), a)
    del array, imported
    assert reference() is None


@with_libraries("cupy", "torch")
def test_a_consumers_stream_waits_for_unfinished_work(library, a):
    array, out, snapshot = (shoal.to_device(a) for _ in range(3))

    def invert_and_read(stream):
        shoal.inv(array, out=out, check=False)
        library.from_dlpack(out)
        driver.enqueue_copy(snapshot.ptr, out.ptr, a.nbytes, stream)

    with library.on_own_stream() as (own,):
        invert_and_read(own)
        driver.write(out.ptr, 0 * a)
        with driver.stalled(driver.DEFAULT_STREAM):
            invert_and_read(own)
    assert_close(snapshot.get(), np.linalg.inv(a))


def test_a_capsule_that_nobody_takes_lets_go_of_the_array(a):
    array = shoal.to_device(a)
    reference = weakref.ref(array)
    capsules = [array.__dlpack__(), array.__dlpack__(max_version=(1, 0))]
    assert '"dltensor"' in repr(capsules[0])
    assert '"dltensor_versioned"' in repr(capsules[1])
    del array, capsules
    assert reference() is None


@pytest.mark.parametrize("request_", [{"copy": True}, {"dl_device": (1, 0)}])
def test_dlpack_exports_no_copies(a, request_):
    with pytest.raises(BufferError, match="exports no copies"):
        shoal.to_device(a).__dlpack__(**request_)
