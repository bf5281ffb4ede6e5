// The GPU memory behind `shoal.DeviceArray`. It belongs to the default stream.
#pragma once

#include <nanobind/nanobind.h>

namespace shoal::python {

void bind_device_memory(nanobind::module_& module);

}  // namespace shoal::python
