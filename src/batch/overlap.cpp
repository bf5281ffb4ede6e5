#include "batch/overlap.hpp"

#include <algorithm>
#include <cstdint>
#include <cstdlib>

namespace shoal::detail {
namespace {

struct Span {
  Offset start;
  Offset length;
};

/// The bytes that `array` reaches, leaving out any axis whose stride is a multiple of `period`.
Span span_of(Array const& array, Offset period = 0) {
  Span span{reinterpret_cast<std::intptr_t>(array.data), size_of(array.dtype)};
  for (int axis = 0; axis < array.ndim(); ++axis) {
    if (period != 0 && array.strides[axis] % period == 0) continue;
    Offset const reach = (array.shape[axis] - 1) * array.strides[axis];
    span.start += std::min<Offset>(reach, 0);
    span.length += std::abs(reach);
  }
  return span;
}

bool is_empty(Array const& array) { return std::ranges::count(array.shape, 0) != 0; }

/// Whether the arrays keep to different parts of every `period` bytes, as two fields of a record
/// do.
bool interleave(Array const& a, Array const& b, Offset period) {
  if (period == 0) return false;
  Span const first = span_of(a, period);
  Span const second = span_of(b, period);
  Offset const gap = ((second.start - first.start) % period + period) % period;
  return gap >= first.length && gap + second.length <= period;
}

}  // namespace

bool may_overlap(Array const& a, Array const& b) {
  Span const first = span_of(a);
  Span const second = span_of(b);
  if (first.start + first.length <= second.start || second.start + second.length <= first.start ||
      is_empty(a) || is_empty(b)) {
    return false;
  }
  auto const separates = [&](Offset stride) { return interleave(a, b, std::abs(stride)); };
  return std::ranges::none_of(a.strides, separates) && std::ranges::none_of(b.strides, separates);
}

bool may_overlap_itself(Array const& array) {
  if (is_empty(array)) return false;
  AxisList const order = axes_by_stride(array.strides);
  Offset covered = size_of(array.dtype);
  for (int i = order.size() - 1; i >= 0; --i) {
    Offset const extent = array.shape[order[i]];
    Offset const stride = std::abs(array.strides[order[i]]);
    if (extent > 1 && stride < covered) return true;
    covered += (extent - 1) * stride;
  }
  return false;
}

}  // namespace shoal::detail
