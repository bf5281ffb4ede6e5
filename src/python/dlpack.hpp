// DLPack's types and capsules.
#pragma once

#include <dlpack/dlpack.h>
#include <nanobind/nanobind.h>

#include <optional>
#include <string>
#include <vector>

#include <shoal/dtype.hpp>

namespace shoal::python {

namespace nb = nanobind;

inline constexpr char const* legacy_capsule = "dltensor";
inline constexpr char const* versioned_capsule = "dltensor_versioned";

inline bool is_gpu(DLDeviceType device) { return device == kDLCUDA || device == kDLCUDAManaged; }

std::optional<DType> from_dlpack(DLDataType type);
std::string dlpack_type_name(DLDataType type);

/// Calls `array.__dlpack__`, for the newest form of capsule that it has.
nb::object request_capsule(nb::handle array, nb::handle stream);

/// A capsule that deletes `tensor` unless a consumer takes it.
nb::object make_capsule(DLManagedTensorVersioned* tensor);

/// A capsule for GPU memory that `owner` keeps valid. `kind` is NumPy's; strides count elements.
nb::object export_capsule(nb::object owner, std::uintptr_t address, int device, char kind,
                          int itemsize, std::vector<std::int64_t> shape,
                          std::vector<std::int64_t> strides, bool versioned);

}  // namespace shoal::python
