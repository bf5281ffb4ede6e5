// Runs an operation on Python's arrays: imports them, allocates the results, and orders streams.
#pragma once

#include <nanobind/nanobind.h>

#include "batch/operation.hpp"

namespace shoal::python {

namespace nb = nanobind;

/// The arguments are those of the public functions; `raising` is as for `detail::execute`.
nb::object call(detail::Operation const& operation, nb::tuple const& inputs, nb::handle out,
                int raising, nb::handle info, nb::handle axes, bool vector, nb::handle stream);

}  // namespace shoal::python
