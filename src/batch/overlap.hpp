// Whether arrays share memory. A "no" is certain; a "maybe" is right for any ordinary slice.
#pragma once

#include "batch/array.hpp"

namespace shoal::detail {

bool may_overlap(Array const& a, Array const& b);

/// Whether two elements of `array` may have a byte in common, as in a broadcast view.
bool may_overlap_itself(Array const& array);

}  // namespace shoal::detail
