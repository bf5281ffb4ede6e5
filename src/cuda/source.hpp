// Writes a plan out as the source of its kernel.
#pragma once

#include <string>

#include "cuda/plan.hpp"

namespace shoal::cuda {

/// As profilers show it, such as "shoal_inv".
std::string kernel_name(Plan const& plan);

/// The kernel takes a `kernel::Launch`, then a `kernel::Operand` for `info` and for each operand.
std::string kernel_source(Plan const& plan);

}  // namespace shoal::cuda
