"""What the array protocols leave out: how each library allocates, and which stream it is on.

The importer asks `library_of` once for each type of array. Only a library that the user has
imported can have made an array, so nothing here imports one.
"""

import math
import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from operator import attrgetter
from typing import Any, TypeAlias

import numpy as np

from shoal import _bfloat16
from shoal._bfloat16 import is_bfloat16
from shoal._device_array import BorrowedArray, DeviceArray

Shape: TypeAlias = tuple[int, ...]
DType: TypeAlias = np.dtype[Any]


@dataclass(frozen=True, kw_only=True)
class Library:
    """A library's hooks. With none, results are NumPy arrays or, on a GPU, `DeviceArray`s."""

    empty: Callable[[Any, Shape, DType, Shape | None], Any] | None = None
    """Allocates a result beside an input, whose context is current. The strides count bytes, have
    no gaps, and are None for C order."""

    empty_like: Callable[[Any], Any] | None = None
    """A quicker `empty` for a result with the type, shape and C order of the input."""

    attributes: Callable[[Any], tuple[int, Shape, Shape, DType]] | None = None
    """A quicker way than its protocols to a GPU array's address, shape, strides and type."""

    address: Callable[[Any], int] | None = None
    """A quicker way than its protocol to the address of what `empty` returned."""

    finish: Callable[[Any], Any] | None = None
    """Turns what `empty` returned into the result, once its work has been enqueued."""

    memory: Callable[[Any], Any] | None = None
    """Returns what keeps an array's memory alive, even if the array is given other memory."""

    readable: Callable[[Any], Any] | None = None
    """Returns an array whose memory holds an input's values, or a string that says why none can."""

    writable: Callable[[Any], Any] | None = None
    """Returns an output itself, or a string that says why it cannot be written."""

    written: Callable[[Any], None] | None = None
    """Tells the library that an output, or a tuple of them, has changed."""

    current_stream: Callable[[int], int] | None = None
    """Returns the stream for a device. Without it, DLPack orders our stream after the library's."""

    framework: str | None = None
    """The module of `shoal._frameworks` that takes a call in which an input is not `readable`."""

    names_its_stream: bool = False
    """Whether to prefer the CUDA Array Interface, from which we learn the array's own stream."""

    keeps_layout: bool = True
    """Whether its arrays can have any order of axes in memory."""

    frees_in_stream_order: bool = True
    """Whether memory that is dropped stays untouched until its stream has finished with it."""


@cache
def _cupy(cupy: Any) -> Library:
    ndarray, new = cupy.ndarray, cupy.ndarray.__new__  # as with NumPy's, __init__ does nothing

    def empty(_like: Any, shape: Shape, dtype: DType, strides: Shape | None) -> Any:
        flat = new(ndarray, shape, dtype)
        return flat if strides is None else new(ndarray, shape, dtype, flat.data, strides)

    get_stream = cupy.cuda.get_current_stream
    return Library(
        empty=empty,
        attributes=attrgetter("data.ptr", "shape", "strides", "dtype"),
        address=attrgetter("data.ptr"),
        current_stream=lambda device: get_stream(device).ptr,
    )


@cache
def _torch(torch: Any) -> Library:
    forward_ad = torch.autograd.forward_ad
    dispatch_modes = torch._C._len_torch_dispatch_stack
    is_tracing = getattr(torch._C, "_is_tracing", bool)  # TorchScript is on its way out
    is_transforming = torch._C._are_functorch_transforms_active
    no_gradients = (
        "requires gradients, which would be lost here. Pass a .detach() if none are needed."
    )

    @cache
    def own_dtype(dtype: DType) -> Any:
        return torch.bfloat16 if is_bfloat16(dtype) else getattr(torch, dtype.name)

    def empty(like: Any, shape: Shape, dtype: DType, strides: Shape | None) -> Any:
        if strides is None:
            return like.new_empty(shape, dtype=own_dtype(dtype))
        steps = [stride // dtype.itemsize for stride in strides]
        return like.new_empty_strided(shape, steps, dtype=own_dtype(dtype))

    def readable(tensor: Any) -> Any:
        if dispatch_modes() or is_transforming() or is_tracing():
            return "is being traced, and the trace would miss shoal's work"
        if tensor.requires_grad:
            if torch.is_grad_enabled():
                return no_gradients
            tensor = tensor.detach()
        if forward_ad._current_level >= 0 and forward_ad.unpack_dual(tensor).tangent is not None:
            return no_gradients
        # These views only flag their memory as conjugated or negated, and no protocol says so.
        if tensor.is_conj() or tensor.is_neg():
            return tensor.resolve_conj().resolve_neg()
        return tensor

    def writable(tensor: Any) -> Any:
        usable = readable(tensor)
        if usable is not tensor and (tensor.is_conj() or tensor.is_neg()):
            return "is a lazily conjugated or negated view. Pass a plain tensor."
        return usable

    return Library(
        empty=empty,
        empty_like=torch.empty_like,
        address=torch.Tensor.data_ptr,
        memory=torch.Tensor.detach,
        readable=readable,
        writable=writable,
        written=torch.autograd.graph.increment_version,
        current_stream=lambda device: torch.cuda.current_stream(device).cuda_stream,
        framework="torch",
    )


@cache
def _torch_wrapper(torch: Any) -> Library:
    """For subclasses such as fake tensors, which decide for themselves what an operator does."""
    reason = "is a subclass of Tensor whose memory shoal cannot use here"
    return replace(_torch(torch), readable=lambda _: reason, writable=lambda _: reason)


@cache
def _jax(jax: Any) -> Library:
    alignment = 64  # JAX adopts host memory without a copy only if it is aligned so

    def empty(like: Any, shape: Shape, dtype: DType, _strides: Shape | None) -> Any:
        nbytes = math.prod(shape) * dtype.itemsize
        (device,) = like.devices()
        if device.platform == "cpu":
            raw = np.empty(nbytes + alignment, np.uint8)
            return np.ndarray(shape, dtype, raw, -raw.ctypes.data % alignment)
        # JAX cannot be told that one of its arrays is being written. So it only lends the memory,
        # and takes the result back by DLPack, which makes it wait for the kernel.
        with jax.ensure_compile_time_eval():
            raw = jax.numpy.empty(nbytes + alignment, np.uint8, device=device)
        loan = raw.__dlpack__(stream=1)
        address = raw.unsafe_buffer_pointer()
        return DeviceArray(address, shape, dtype, None, device.local_hardware_id, (raw, loan))

    def finish(array: Any) -> Any:
        if isinstance(array, np.ndarray) and is_bfloat16(array.dtype):  # which NumPy cannot export
            return jax.dlpack.from_dlpack(array.view(np.uint16)).view(array.dtype)
        return jax.dlpack.from_dlpack(array)

    def readable(array: Any) -> Any:
        if isinstance(array, jax.core.Tracer):
            return "is being traced, and the trace would miss shoal's work"
        if len(array.devices()) > 1:
            return "is spread over several devices. Call shoal on each of its shards."
        return array

    return Library(
        empty=empty,
        finish=finish,
        readable=readable,
        writable=lambda _array: "is a JAX array, and those are read-only",
        framework="jax",
        keeps_layout=False,
        frees_in_stream_order=False,
    )


@cache
def _numba(cuda: Any) -> Library:
    def empty(like: Any, shape: Shape, dtype: DType, strides: Shape | None) -> Any:
        return cuda.device_array(shape, dtype, strides, stream=like.stream)

    return Library(empty=empty, names_its_stream=True)


@cache
def _pycuda(gpuarray: Any) -> Library:
    def empty(like: Any, shape: Shape, dtype: DType, strides: Shape | None) -> Any:
        return gpuarray.GPUArray(shape, dtype, allocator=like.allocator, strides=strides)

    return Library(empty=empty, names_its_stream=True)


SHOAL = Library(
    empty=lambda _like, shape, dtype, strides: DeviceArray._empty(shape, dtype, strides),
    attributes=attrgetter("ptr", "shape", "strides", "dtype"),
    address=attrgetter("ptr"),
)

_BORROWED = replace(SHOAL, frees_in_stream_order=False)
_DASK = Library(
    readable=lambda _array: "is a Dask array, which has no memory until it is computed",
    writable=lambda _array: "is a Dask array, and those are read-only",
    framework="dask",
)
_TRACED = Library(
    readable=lambda _array: "is being traced by shoal.fuse, and has no memory",
    writable=lambda _array: "is being traced by shoal.fuse, and cannot be written",
    framework="fuse",
)
_UNKNOWN = Library(frees_in_stream_order=False)
_UNKNOWN_WITH_STREAM = replace(_UNKNOWN, names_its_stream=True)


def numpy_dtype(dtype: Any) -> DType:
    """Return NumPy's form of any library's element type."""
    name = str(dtype).removeprefix("torch.")
    if name == "bfloat16":
        return _bfloat16.dtype()
    return np.dtype(dtype if name == str(dtype) else name)


@cache
def dtype_name(dtype: Any) -> str:
    """Return the name of any library's element type."""
    element = numpy_dtype(dtype)
    return "bfloat16" if is_bfloat16(element) else element.name


def library_of(array: Any) -> Library:
    """Return the hooks for an array. A known library's serve every array of the type."""

    def made_by(module: str, *path: str) -> bool:
        found: Any = sys.modules.get(module)
        for name in path:
            found = getattr(found, name, None)
        return isinstance(found, type) and isinstance(array, found)

    if isinstance(array, np.ndarray):
        return _UNKNOWN
    if isinstance(array, DeviceArray):
        return _BORROWED if isinstance(array, BorrowedArray) else SHOAL
    if made_by("cupy", "ndarray"):
        return _cupy(sys.modules["cupy"])
    if made_by("torch", "Tensor"):
        torch = sys.modules["torch"]
        is_plain = array.__torch_dispatch__ is torch.Tensor.__torch_dispatch__
        return _torch(torch) if is_plain else _torch_wrapper(torch)
    if made_by("jax", "Array") or made_by("jax", "core", "Tracer"):
        return _jax(sys.modules["jax"])
    if made_by("dask.array", "Array"):
        return _DASK
    if made_by("shoal._fuse.traced", "Traced"):
        return _TRACED
    if made_by("numba.cuda", "cudadrv", "devicearray", "DeviceNDArrayBase"):
        return _numba(sys.modules["numba.cuda"])
    if made_by("pycuda.gpuarray", "GPUArray"):
        return _pycuda(sys.modules["pycuda.gpuarray"])
    has_stream = getattr(array, "__cuda_array_interface__", {}).get("stream") is not None
    return _UNKNOWN_WITH_STREAM if has_stream else _UNKNOWN


def record_of(array: Any) -> DType:
    """Return the type of an array that has the CUDA Array Interface, with any fields it has."""
    if isinstance(dtype := getattr(array, "dtype", None), np.dtype):
        return dtype
    interface = array.__cuda_array_interface__
    return np.lib.format.descr_to_dtype(interface.get("descr") or interface["typestr"])
