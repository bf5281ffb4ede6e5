// Keeps arrays alive for a kernel that is still running, where their library would not know to.
#pragma once

#include <nanobind/nanobind.h>

#include "cuda/api.hpp"

namespace shoal::python {

/// Holds a reference to `object` until `stream` has done the work that it has now.
void keep_alive(nanobind::object object, cuda::Stream stream);

/// Stops releasing anything, as Python is about to exit.
void stop_releasing();

}  // namespace shoal::python
