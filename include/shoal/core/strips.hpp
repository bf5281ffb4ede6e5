// Loops over a few neighbouring rows or columns at a time. Their sums are independent chains of
// arithmetic, and if the matrix is in memory, they share the loads of the other factor.
#pragma once

#include <shoal/core/rows.hpp>

namespace shoal::core {

/// The numbers from `start` to `start + Width` that lie in [first, end).
template <int Width>
struct Strip {
  static constexpr int width = Width;
  int start, first, end;

  SHOAL_FN bool is_whole() const { return first <= start && start + Width <= end; }

  /// Calls `body(place, number)`, where the place is a constant below `Width`.
  template <class Body>
  SHOAL_FN void operator()(Body const& body) const {
    each(Fixed<Width>{}, [&](int place) {
      if (first <= start + place && start + place < end) body(place, start + place);
    });
  }
};

/// Covers [first, end) by calls of `body(strip)`.
template <class End, class Body>
SHOAL_FN void in_strips(int first, End end, Body const& body) {
  constexpr int width = least(4, capacity<End>);
  if constexpr (is_fixed<End>) {
    each(first / width, Fixed<ceil_div(End::value, width)>{},
         [&](int number) { body(Strip<width>{number * width, first, end}); });
  } else {
    each_strip<width, 2, 1>(
        end,
        [&](int start, auto size) {
          body(Strip<decltype(size)::value>{start, start, start + size});
        },
        first);
  }
}

/// One T for each place of a strip.
template <class T, class AnyStrip>
SHOAL_FN Values<T, AnyStrip::width> zeros_for(AnyStrip /*strip*/) {
  return {};
}

/// Calls `put(number, get(place, number))` for a strip, with every `get` before the first `put`:
/// on a GPU, a load that might alias a store waits for it.
template <class AnyStrip, class Get, class Put>
SHOAL_FN void update_strip(AnyStrip strip, Get const& get, Put const& put) {
  auto values = zeros_for<decltype(get(0, 0))>(strip);
  strip([&](int place, int number) { values[place] = get(place, number); });
  strip([&](int place, int number) { put(number, values[place]); });
}

/// Calls `body(a)`. If `a` is in a CPU's memory, then the body is compiled once for all callers.
template <class A, class Body>
SHOAL_OUTLINE void call_outlined(A const& a, Body const& body) {
  A copy = a;  // so that the compiler need not fear that stores change the handle
  body(copy);
}

template <class A, class Body>
SHOAL_FN void compiled_once(A& a, Body const& body) {
  if constexpr (A::in_registers || on_gpu) {
    body(a);
  } else {
    call_outlined(a, body);
  }
}

}  // namespace shoal::core
