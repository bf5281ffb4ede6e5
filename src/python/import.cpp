#include "python/import.hpp"

#include <nanobind/stl/string.h>

#include <shoal/error.hpp>

#include "batch/text.hpp"
#include "python/dlpack.hpp"
#include "python/numpy.hpp"

namespace shoal::python {
namespace {

using core::Offset;
using detail::text;

template <class Error = std::invalid_argument, class... Parts>
[[noreturn]] void refuse(Argument const& argument, Parts const&... parts) {
  if (argument.function.empty()) throw Error(text(parts...));
  throw Error(text("shoal.", argument.function, ": ", argument.name, " ", parts...));
}

[[noreturn]] void refuse_type(Argument const& argument, std::string const& type) {
  if (argument.takes_records) refuse<TypeError>(argument, "cannot take an array of ", type);
  refuse<TypeError>(
      argument, "is ", type,
      ", but must be float32, float64, complex64, complex128, half, integer or boolean",
      argument.written ? ", in native byte order" : "");
}

/// The producer could not describe an array, which is no error if its framework can take the call.
struct NotExported : TypeError {
  using TypeError::TypeError;
};

/// Passes on the first line of the producer's error: PyTorch adds a C++ stack trace.
[[noreturn]] void refuse_export(Argument const& argument) {
  nb::python_error const error;
  std::string const reason = nb::str(error.value()).c_str();
  refuse<NotExported>(argument,
                      "is not a plain strided array: ", reason.substr(0, reason.find('\n')));
}

template <class T>
T* as_pointer(nb::handle integer) {
  return reinterpret_cast<T*>(nb::cast<std::uintptr_t>(integer));
}

void check_ndim(Argument const& argument, std::size_t ndim) {
  if (ndim > detail::max_ndim) {
    refuse(argument, "has ", ndim, " dimensions, but the limit is ", detail::max_ndim);
  }
}

void read_tensor(DLTensor const& tensor, Argument const& argument, Imported& imported) {
  detail::Array& array = imported.array;
  std::optional<DType> const dtype = from_dlpack(tensor.dtype);
  if (!dtype) refuse_type(argument, dlpack_type_name(tensor.dtype));
  check_ndim(argument, tensor.ndim);
  array.data = static_cast<char*>(tensor.data) + tensor.byte_offset;
  array.dtype = *dtype;
  for (int axis = 0; axis < tensor.ndim; ++axis) {
    Offset const stride = tensor.strides == nullptr ? 0 : tensor.strides[axis];
    array.add_axis(tensor.shape[axis], stride * detail::size_of(*dtype));
  }
  if (tensor.strides == nullptr) {
    array.strides = dense_strides(array.shape, detail::size_of(*dtype));
  }

  DLDeviceType const device = tensor.device.device_type;
  if (is_gpu(device)) {
    imported.home = cuda::Home{tensor.device.device_id};
  } else if (device != kDLCPU && device != kDLCUDAHost) {
    refuse(argument, "is on DLPack device type ", static_cast<int>(device),
           ", but must be on a CPU or a CUDA GPU");
  }
}

void read_capsule(nb::object capsule, Argument const& argument, Imported& imported) {
  // The capsule is left unconsumed, so its own destructor releases the tensor.
  if (PyCapsule_IsValid(capsule.ptr(), versioned_capsule) != 0) {
    auto const& managed = *static_cast<DLManagedTensorVersioned*>(
        PyCapsule_GetPointer(capsule.ptr(), versioned_capsule));
    if (managed.version.major != DLPACK_MAJOR_VERSION) {
      refuse(argument, "needs DLPack ", managed.version.major);
    }
    imported.array.writable =
        (managed.flags & (DLPACK_FLAG_BITMASK_READ_ONLY | DLPACK_FLAG_BITMASK_IS_COPIED)) == 0;
    read_tensor(managed.dl_tensor, argument, imported);
  } else if (PyCapsule_IsValid(capsule.ptr(), legacy_capsule) != 0) {
    read_tensor(static_cast<DLManagedTensor*>(PyCapsule_GetPointer(capsule.ptr(), legacy_capsule))
                    ->dl_tensor,
                argument, imported);
  } else {
    refuse<TypeError>(argument, "has a __dlpack__ method that returns no DLPack capsule");
  }
  imported.owner = std::move(capsule);
}

void read_exchange_api(nb::handle object, Argument const& argument, Imported& imported) {
  DLPackExchangeAPI const& api = *imported.library->exchange_api;
  if (api.dltensor_from_py_object_no_sync != nullptr && imported.library->empty) {
    DLTensor tensor;  // this form has no read-only flag, which the known libraries do without
    if (api.dltensor_from_py_object_no_sync(object.ptr(), &tensor) != 0) refuse_export(argument);
    imported.owner = nb::borrow(object);
    read_tensor(tensor, argument, imported);
  } else {
    DLManagedTensorVersioned* managed = nullptr;
    if (api.managed_tensor_from_py_object_no_sync(object.ptr(), &managed) != 0) {
      refuse_export(argument);
    }
    read_capsule(make_capsule(managed), argument, imported);
  }
  if (imported.home && api.current_work_stream(kDLCUDA, imported.home->device,
                                               reinterpret_cast<void**>(&imported.stream)) != 0) {
    throw nb::python_error();
  }
}

void read_dlpack(nb::handle object, Argument const& argument, Imported& imported) {
  nb::object stream = nb::none();
  if (is_gpu(static_cast<DLDeviceType>(nb::cast<int>(object.attr("__dlpack_device__")()[0])))) {
    // DLPack's -1 asks for no ordering, and it calls the default stream 1.
    imported.stream = argument.stream;
    auto const handle =
        std::max<std::intptr_t>(reinterpret_cast<std::intptr_t>(argument.stream), 1);
    stream = nb::int_(imported.library->current_stream ? -1 : handle);
  }
  read_capsule(request_capsule(object, stream), argument, imported);
}

/// `strides` count bytes, and are None for C order.
void read_gpu_array(nb::handle object, nb::handle address, nb::handle shape, nb::handle strides,
                    Argument const& argument, Imported& imported) {
  detail::Array& array = imported.array;
  array.data = as_pointer<char>(address);
  check_ndim(argument, nb::len(shape));
  for (std::size_t axis = 0; axis < nb::len(shape); ++axis) {
    array.add_axis(nb::cast<Offset>(shape[axis]),
                   strides.is_none() ? 0 : nb::cast<Offset>(strides[axis]));
  }
  if (strides.is_none()) array.strides = dense_strides(array.shape, detail::size_of(array.dtype));
  if (imported.record) {
    auto const size = nb::cast<Offset>(imported.record.attr("itemsize"));
    array.add_axis(size, 1);
    if (strides.is_none()) array.strides = dense_strides(array.shape, 1);
  }
  imported.owner = nb::borrow(object);
  imported.home = cuda::Home{cuda::Home::any_device};
}

void read_cuda_array_interface(nb::handle object, Argument const& argument, Imported& imported) {
  nb::object const interface = object.attr("__cuda_array_interface__");
  nb::object const get = interface.attr("get");
  if (!get("mask").is_none()) {
    refuse<TypeError>(argument, "has a mask, which shoal would not honour");
  }

  auto const type = nb::cast<std::string>(interface["typestr"]);
  std::optional<DType> const dtype =
      type.size() < 3 || type[0] == '>'
          ? std::nullopt
          : detail::find_dtype(type[1], std::strtol(&type[2], nullptr, 10));
  if (!dtype && !argument.takes_records) refuse_type(argument, type);
  if (!dtype) imported.record = nb::module_::import_("shoal._libraries").attr("record_of")(object);

  imported.array.dtype = dtype.value_or(DType::uint8);
  imported.array.writable = !nb::bool_(nb::object(interface["data"][1]));
  if (nb::object const stream = get("stream"); !stream.is_none()) {
    imported.stream = as_pointer<CUstream_st>(stream);
  }
  read_gpu_array(object, interface["data"][0], interface["shape"], get("strides"), argument,
                 imported);
}

void read_attributes(nb::handle object, Argument const& argument, Imported& imported) {
  auto const values = nb::borrow<nb::tuple>(imported.library->attributes(object));
  std::optional<DType> const dtype = from_numpy_dtype(values[3]);
  if (!dtype && !argument.takes_records) {
    refuse_type(argument, nb::str(nb::handle(values[3])).c_str());
  }
  if (!dtype) imported.record = nb::borrow(values[3]);
  imported.array.dtype = dtype.value_or(DType::uint8);
  read_gpu_array(object, values[0], values[1], values[2], argument, imported);
}

void read_with_numpy(nb::handle object, Argument const& argument, Imported& imported) {
  if (argument.written && !is_numpy_array(object) && PyObject_CheckBuffer(object.ptr()) == 0) {
    refuse<TypeError>(argument, "must be an array, but is ", nb::inst_name(object).c_str());
  }
  if (argument.takes_records && is_numpy_array(object)) {
    nb::object const dtype = object.attr("dtype");
    if (!from_numpy_dtype(dtype) && nb::cast<std::string>(dtype.attr("kind")) == "V") {
      nb::object const column = object[nb::make_tuple(nb::ellipsis(), nb::none())];
      imported.record = dtype;
      return read_with_numpy(column.attr("view")("uint8"), argument, imported);
    }
  }
  std::optional<nb::object> owner = view_with_numpy(object, argument.written, imported.array);
  if (!owner) refuse_type(argument, numpy_dtype_name(object));
  imported.owner = *std::move(owner);
  imported.is_copy = !imported.owner.is(object) &&
                     (is_numpy_array(object) || PyObject_CheckBuffer(object.ptr()) == 0);
}

void read(nb::handle object, Argument const& argument, Imported& imported) {
  switch (imported.library->protocol) {
    case Protocol::numpy: return read_with_numpy(object, argument, imported);
    case Protocol::exchange_api: return read_exchange_api(object, argument, imported);
    case Protocol::attributes: return read_attributes(object, argument, imported);
    case Protocol::dlpack: return read_dlpack(object, argument, imported);
    case Protocol::cuda_array_interface:
      return read_cuda_array_interface(object, argument, imported);
  }
}

/// Returns null, or the string in which the array's library says why it cannot be used.
nb::object import_or_say_why(nb::handle object, Argument const& argument, Imported& imported) {
  Library const& library = library_of(object);
  imported.library = &library;
  nb::object usable = nb::borrow(object);
  if (nb::handle const hook = argument.written ? library.writable : library.readable) {
    usable = hook(object);
    if (nb::isinstance<nb::str>(usable)) return usable;
  }
  read(usable, argument, imported);
  imported.is_copy |= !usable.is(object);

  detail::Array const& array = imported.array;
  if (std::ranges::any_of(array.shape, [](Offset extent) { return extent < 0; })) {
    refuse(argument, "has the impossible shape ", to_string(array.shape));
  }
  bool const is_empty = element_count(array.shape) == 0;
  if (array.data == nullptr && !is_empty) refuse(argument, "has no memory");
  if (!imported.home) return {};

  cuda::api();  // says why, if there is no GPU to be had
  if (!is_empty) {
    imported.home = cuda::home_of(array.data, /*pinned_counts=*/true);
    if (!imported.home) {
      refuse(argument, "claims to be on a GPU, but CUDA does not know its address");
    }
  }
  if (library.current_stream && library.protocol != Protocol::exchange_api) {
    imported.stream = as_pointer<CUstream_st>(library.current_stream(imported.home->device));
  }
  return {};
}

}  // namespace

void import_array(nb::handle object, Argument const& argument, Imported& imported) {
  if (nb::object const reason = import_or_say_why(object, argument, imported)) {
    refuse(argument, nb::cast<std::string>(reason));
  }
}

bool try_import_array(nb::handle object, Argument const& argument, Imported& imported) {
  try {
    return !import_or_say_why(object, argument, imported);
  } catch (NotExported const&) {
    if (!imported.library->has_framework) throw;
    return false;
  }
}

char* address_of(nb::handle object, Library const& library, Argument const& argument) {
  if (library.address) return as_pointer<char>(library.address(object));
  Imported imported;
  imported.library = &library;
  read(object, argument, imported);
  return imported.array.data;
}

cuda::Stream import_stream(nb::handle object, std::string_view function) {
  nb::object handle = nb::borrow(object);
  if (nb::hasattr(object, "__cuda_stream__")) {
    handle = object.attr("__cuda_stream__")()[1];
  } else {
    // What PyCUDA, and releases of CuPy and PyTorch from before that protocol, call the handle.
    for (char const* const name : {"handle", "ptr", "cuda_stream"}) {
      if (nb::hasattr(object, name)) handle = object.attr(name);
    }
  }
  std::uintptr_t address = 0;
  if (PyBool_Check(handle.ptr()) || PyFloat_Check(handle.ptr()) || !nb::try_cast(handle, address)) {
    refuse<TypeError>({function, "stream"}, "must be a CUDA stream or its integer handle, but is ",
                      nb::repr(object).c_str());
  }
  return as_pointer<CUstream_st>(handle);
}

}  // namespace shoal::python
