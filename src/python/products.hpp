// The arguments that only products have.
#pragma once

#include <nanobind/nanobind.h>

namespace shoal::python {

void bind_products(nanobind::module_& module);

}  // namespace shoal::python
