// The functions `_core.<name>_variant`, which turn a primitive's options into its variant.
#pragma once

#include <nanobind/nanobind.h>

namespace shoal::python {

void bind_primitives(nanobind::module_& module);

}  // namespace shoal::python
