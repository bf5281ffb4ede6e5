// Extents, fixed at compile time (`Fixed<N>`) or not (`int`), and the loops that run over them.
#pragma once

#include <shoal/core/config.hpp>

namespace shoal::core {

template <int N>
struct Fixed {
  static constexpr int value = N;
  SHOAL_FN constexpr operator int() const { return N; }  // NOLINT(*-explicit-constructor)
};

template <class Extent>
inline constexpr bool is_fixed = false;
template <int N>
inline constexpr bool is_fixed<Fixed<N>> = true;

SHOAL_FN constexpr int least(int a, int b) { return a < b ? a : b; }

template <int A, int B>
SHOAL_FN constexpr Fixed<least(A, B)> least(Fixed<A> /*a*/, Fixed<B> /*b*/) {
  return {};
}

template <class Integer>
SHOAL_FN constexpr Integer ceil_div(Integer a, Integer b) {
  return (a + b - 1) / b;
}

template <class Integer>
SHOAL_FN constexpr Integer round_up(Integer a, Integer multiple) {
  return ceil_div(a, multiple) * multiple;
}

/// Calls `body(i)` for i in [begin, end). A fixed `end` unrolls the loop, so that `i` is a constant
/// and may index registers.
template <int N, class Body>
SHOAL_FN void each(int begin, Fixed<N> /*end*/, Body const& body) {
  SHOAL_UNROLL
  for (int i = 0; i < N; ++i) {
    if (i >= begin) body(i);
  }
}

template <class Body>
SHOAL_FN void each(int begin, int end, Body const& body) {
  SHOAL_NO_UNROLL
  for (int i = begin; i < end; ++i) body(i);
}

template <class Extent, class Body>
SHOAL_FN void each(Extent end, Body const& body) {
  each(0, end, body);
}

template <class Extent, class Body>
SHOAL_FN void each_reversed(Extent end, Body const& body) {
  each(end, [&](int i) { body(end - 1 - i); });
}

}  // namespace shoal::core
