// Runs an operation on Python's arrays: imports them, allocates the results, and orders streams.
#pragma once

#include <nanobind/nanobind.h>

#include "batch/call.hpp"

namespace shoal::python {

namespace nb = nanobind;

/// As the public functions take them.
struct Keywords {
  nb::handle out, info, axes, stream;
};

/// `raising` is as for `detail::execute`.
nb::object call(detail::Operation const& operation, nb::tuple const& inputs,
                Keywords const& keywords, int raising, detail::CallOptions const& options);

/// As `call`, but returns `NotImplemented` if an input's framework must see the call.
nb::object try_call(detail::Operation const& operation, nb::tuple const& inputs,
                    Keywords const& keywords, int raising, detail::CallOptions const& options);

detail::Axes import_axes(nb::handle axes, std::string_view function);

}  // namespace shoal::python
