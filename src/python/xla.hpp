// The handler through which programs that XLA has compiled run a variant, without Python.
#pragma once

#include <nanobind/nanobind.h>

namespace shoal::python {

void bind_xla(nanobind::module_& module);

}  // namespace shoal::python
