// Lets Python define operations at run time, and call them as it calls the built-in ones.
#pragma once

#include <nanobind/nanobind.h>

namespace shoal::python {

void bind_gufuncs(nanobind::module_& module);

}  // namespace shoal::python
