"""Each array library behind one interface, so that the same tests run with all of them."""

import os
from contextlib import contextmanager
from functools import cache

import numpy as np
import pytest

import shoal
from support import driver
from support.backends import Host, bytes_under
from support.machine import need
from support.producers import ArrayInterfaceOnly, DlpackOnly, LegacyDlpackOnly, unwrap

PYCUDA_CONTEXT = os.environ.get("SHOAL_TEST_PYCUDA")
"""`autoinit` or `autoprimaryctx` in a process that tests PyCUDA, and so no other library."""


class Library:
    """Subclasses have `put`, which copies a NumPy array in, and the `result_type` of shoal's."""

    on_gpu = True

    def put_slice(self, host, index):
        return self.put(host)[index]

    def get(self, array):
        return unwrap(array).get()

    def strides(self, array):
        return tuple(array.strides)

    def address(self, array):
        return unwrap(array).__cuda_array_interface__["data"][0]

    def new_stream(self):
        """Return a non-blocking stream as the library's users hold it, and its handle."""
        handle = driver.new_stream()
        return handle, handle

    @contextmanager
    def on_own_stream(self, *arrays):
        """Yield a stream's handle, and the arrays with that as their library's stream."""
        yield driver.DEFAULT_STREAM, *arrays


class Numpy(Library):
    on_gpu = False
    result_type = np.ndarray
    put = Host.put

    def get(self, array):
        return np.array(unwrap(array))


class Cupy(Library):
    def __init__(self):
        self.cupy = need("cupy", for_gpu=True)
        self.result_type = self.cupy.ndarray
        self.from_dlpack = self.cupy.from_dlpack
        self.from_array_interface = self.cupy.asarray

    def put(self, host):
        array = self.cupy.empty(host.shape, host.dtype, "F" if np.isfortran(host) else "C")
        if host.size:
            array.set(host)
        return array

    def new_stream(self):
        stream = self.cupy.cuda.Stream(non_blocking=True)
        return stream, stream.ptr

    @contextmanager
    def on_own_stream(self, *arrays):
        stream, handle = self.new_stream()
        with stream:
            yield handle, *arrays

    @contextmanager
    def capture(self):
        """Capture the block in a graph, and yield a function that afterwards launches it."""
        with self.new_stream()[0] as stream:
            stream.begin_capture(self.cupy.cuda.runtime.streamCaptureModeThreadLocal)
            try:
                yield lambda: graph.launch(stream)
            finally:
                graph = stream.end_capture()


class Torch(Library):
    def __init__(self, device):
        self.device, self.on_gpu = device, device == "cuda"
        self.torch = need("torch", self.on_gpu)
        self.result_type = self.torch.Tensor
        self.from_dlpack = self.torch.from_dlpack

    def from_array_interface(self, array):
        return self.torch.as_tensor(array, device=self.device)

    def put(self, host):
        return self.torch.from_numpy(host.copy("K")).to(self.device)

    def get(self, array):
        assert array.device.type == self.device
        return array.cpu().numpy().copy()

    def strides(self, array):
        return tuple(stride * array.element_size() for stride in array.stride())

    def new_stream(self):
        stream = self.torch.cuda.Stream()
        return stream, stream.cuda_stream

    @contextmanager
    def on_own_stream(self, *arrays):
        stream, handle = self.new_stream()
        with self.torch.cuda.stream(stream):
            yield handle, *arrays

    @contextmanager
    def capture(self):
        graph = self.torch.cuda.CUDAGraph()
        with self.torch.cuda.graph(graph, capture_error_mode="thread_local"):
            yield graph.replay


class Jax(Library):
    def __init__(self, platform):
        self.on_gpu = platform == "gpu"
        self.jax = need("jax", self.on_gpu)
        self.jax.config.update("jax_enable_x64", True)
        self.device = self.jax.devices(platform)[0]
        self.result_type = self.jax.Array
        self.from_dlpack = self.jax.dlpack.from_dlpack

    def put(self, host):
        return self.jax.device_put(host.copy(), self.device).block_until_ready()

    def get(self, array):
        assert array.devices() == {self.device}
        return np.array(array)

    def address(self, array):
        return array.unsafe_buffer_pointer()


class Numba(Library):
    def __init__(self):
        self.cuda = need("numba.cuda", for_gpu=True)
        self.result_type = type(self.cuda.device_array(1))
        self.from_array_interface = self.cuda.as_cuda_array

    def put(self, host):
        return self.cuda.to_device(host)

    def get(self, array):
        return array.copy_to_host()

    def new_stream(self):
        handle = driver.new_stream()  # the default stream waits for those that Numba creates
        return self.cuda.external_stream(handle), handle

    @contextmanager
    def on_own_stream(self, *arrays):
        stream, handle = self.new_stream()
        yield handle, *(array.bind(stream) for array in arrays)


class Pycuda(Library):
    def __init__(self):
        need(f"pycuda.{PYCUDA_CONTEXT}", for_gpu=True)
        self.cuda = need("pycuda.driver", for_gpu=True)
        self.gpuarray = need("pycuda.gpuarray", for_gpu=True)
        self.result_type = self.gpuarray.GPUArray

    def put(self, host):
        return self.gpuarray.to_gpu(host)

    def new_stream(self):
        stream = self.cuda.Stream(1)  # non-blocking
        return stream, stream.handle


class Shoal(Library):
    result_type = shoal.DeviceArray

    def put(self, host):
        if host.flags.c_contiguous:
            return shoal.to_device(host)
        memory, offset = bytes_under(host)
        owner = shoal.to_device(memory)
        return shoal.from_pointer(owner.ptr + offset, host.shape, host.dtype, host.strides, owner)

    def put_slice(self, host, index):
        return self.put(host[index])


def _behind(producer, base):
    """Return a library whose arrays are `base`'s, hidden behind one protocol."""

    class Hidden(base):
        def __init__(self):
            super().__init__()
            self.result_type = shoal.DeviceArray if self.on_gpu else np.ndarray

        def put(self, host):
            return producer(super().put(host))

        def put_slice(self, host, index):
            return producer(super().put(host)[index])

    return Hidden


_ON_HOST = {
    "numpy": Numpy,
    "torch_cpu": lambda: Torch("cpu"),
    "jax_cpu": lambda: Jax("cpu"),
    "dlpack_cpu": _behind(DlpackOnly, Numpy),
    "legacy_dlpack_cpu": _behind(LegacyDlpackOnly, Numpy),
    "buffer": _behind(memoryview, Numpy),
}
_ON_GPU = {
    "cupy": Cupy,
    "torch": lambda: Torch("cuda"),
    "jax": lambda: Jax("gpu"),
    "numba": Numba,
    "pycuda": Pycuda,
    "device_array": Shoal,
    "dlpack": _behind(DlpackOnly, Cupy),
    "legacy_dlpack": _behind(LegacyDlpackOnly, Cupy),
    "array_interface": _behind(ArrayInterfaceOnly, Cupy),
}
HOST_LIBRARIES = list(_ON_HOST)
GPU_LIBRARIES = list(_ON_GPU)


@cache
def load(name):
    return (_ON_HOST | _ON_GPU)[name]()


def with_libraries(*names, without=()):
    """Parametrize `library` by these names, or by all. PyCUDA runs only in its own process."""
    cases = [
        pytest.param(name, marks=pytest.mark.gpu if name in _ON_GPU else ())
        for name in names or HOST_LIBRARIES + GPU_LIBRARIES
        if name not in without and (name != "pycuda" or PYCUDA_CONTEXT)
    ]
    return pytest.mark.parametrize("library", cases, indirect=True)
