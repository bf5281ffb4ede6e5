// NumPy arrays in and out, through NumPy's C API, which costs a tenth of what its Python one does.
#pragma once

#include <nanobind/nanobind.h>

#include <optional>
#include <string>

#include "batch/array.hpp"

namespace shoal::python {

namespace nb = nanobind;

void import_numpy_api();

bool is_numpy_array(nb::handle object);

/// Describes `object` in `array`, and returns the NumPy array that owns the memory. Unless it is to
/// be `written`, anything that NumPy can convert will do. Returns nothing for an unusable type.
std::optional<nb::object> view_with_numpy(nb::handle object, bool written, detail::Array& array);

/// What messages call the element type of something that `view_with_numpy` refused.
std::string numpy_dtype_name(nb::handle object);

/// A new array with the type, shape and strides of `array`, which gets its address.
nb::object new_numpy_array(detail::Array& array);

/// An array of no dimensions becomes a scalar, as NumPy's own results do.
nb::object as_numpy_result(nb::object array);

nb::object numpy_dtype(DType dtype);

/// Nothing for a type that shoal does not take, or one that is not in native byte order.
std::optional<DType> from_numpy_dtype(nb::handle dtype);

}  // namespace shoal::python
