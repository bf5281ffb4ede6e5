"""The CUDA driver itself, so that tests can watch contexts and stall streams under any library."""

import ctypes
import gc
import time
from contextlib import contextmanager
from ctypes import byref, c_int, c_size_t, c_uint64, c_void_p
from functools import cache

import numpy as np

DEFAULT_STREAM = 0
_NON_BLOCKING = 1
_PORTABLE_AND_MAPPED = 3
_NOT_READY = 600

# Spins until the host sets `flag`, or `patience` nanoseconds pass. As PTX, it needs no compiler.
SPIN = b"""
.version 7.0
.target sm_70
.address_size 64
.visible .entry spin(.param .u64 flag, .param .u64 patience) {
  .reg .u64 address, deadline, now;
  .reg .u32 released;
  .reg .pred waiting;
  ld.param.u64 address, [flag];
  ld.param.u64 deadline, [patience];
  mov.u64 now, %globaltimer;
  add.u64 deadline, deadline, now;
again:
  ld.volatile.u32 released, [address];
  mov.u64 now, %globaltimer;
  setp.eq.u32 waiting, released, 0;
  setp.lt.and.u64 waiting, now, deadline, waiting;
  @waiting bra again;
  ret;
}
"""


@cache
def _cuda():
    return ctypes.CDLL("libcuda.so.1")


def _call(name, *arguments):
    if status := getattr(_cuda(), name)(*arguments):
        raise RuntimeError(f"{name} failed with error {status}")


@cache
def gpu_count():
    count = c_int()
    try:
        _call("cuInit", 0)
        _call("cuDeviceGetCount", byref(count))
    except (OSError, RuntimeError):
        return 0
    return count.value


def current_context():
    """Return this thread's context, or None."""
    context = c_void_p()
    _call("cuCtxGetCurrent", byref(context))
    return context.value


def _ensure_context():
    if current_context() is None:
        context = c_void_p()
        _call("cuDevicePrimaryCtxRetain", byref(context), 0)
        _call("cuCtxSetCurrent", context)


def synchronize():
    _ensure_context()
    _call("cuCtxSynchronize")


def new_stream():
    """Return the handle of a stream that the default one does not wait for."""
    _ensure_context()
    stream = c_void_p()
    _call("cuStreamCreate", byref(stream), _NON_BLOCKING)
    return stream.value


def write(address, host):
    """Copy a host array to the GPU, after all earlier work and before all later work."""
    host = np.ascontiguousarray(host)
    synchronize()
    _call("cuMemcpyHtoD_v2", c_uint64(address), c_void_p(host.ctypes.data), c_size_t(host.nbytes))
    synchronize()


def enqueue_copy(to, source, nbytes, stream):
    arguments = c_uint64(to), c_uint64(source), c_size_t(nbytes), c_void_p(stream)
    _call("cuMemcpyDtoDAsync_v2", *arguments)


@cache
def _spin_kernel():
    module, kernel, flag = c_void_p(), c_void_p(), c_void_p()
    _call("cuModuleLoadData", byref(module), SPIN)
    _call("cuModuleGetFunction", byref(kernel), module, b"spin")
    _call("cuMemHostAlloc", byref(flag), c_size_t(4), _PORTABLE_AND_MAPPED)
    return kernel, flag


@contextmanager
def no_garbage_collection():
    """Freeing an earlier test's GPU memory would wait for every stream, or spoil a capture."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


@contextmanager
def stalled(stream, patience=5.0):
    """Hold back `stream` until the block has ended and work on other streams has had time to run.

    The block must not wait for the stream. Loading a kernel can, so run its calls once beforehand.
    """
    synchronize()
    kernel, flag = _spin_kernel()
    released = c_int.from_address(flag.value)
    released.value = 0
    nanoseconds = c_uint64(int(patience * 1e9))
    parameters = (c_void_p * 2)(ctypes.addressof(flag), ctypes.addressof(nanoseconds))
    with no_garbage_collection():
        _call("cuLaunchKernel", kernel, 1, 1, 1, 1, 1, 1, 0, c_void_p(stream), parameters, None)
        try:
            yield
            time.sleep(0.25)
            status = _cuda().cuStreamQuery(c_void_p(stream))
        finally:
            released.value = 1
            synchronize()
    assert status == _NOT_READY, "the host waited for the stalled stream"
