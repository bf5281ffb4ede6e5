// Extents, fixed at compile time (`Fixed<N>`), bounded then (`AtMost<N>`) or neither (`int`), and
// the loops that run over them.
#pragma once

#include <shoal/core/config.hpp>

namespace shoal::core {

template <int N>
struct Fixed {
  static constexpr int value = N;
  SHOAL_FN constexpr operator int() const { return N; }  // NOLINT(*-explicit-constructor)
};

template <int N>
struct AtMost {
  int value;
  SHOAL_FN constexpr operator int() const { return value; }  // NOLINT(*-explicit-constructor)
};

inline constexpr int unbounded = 1 << 30;

/// The most that an extent can be.
template <class Extent>
inline constexpr int capacity = unbounded;
template <int N>
inline constexpr int capacity<Fixed<N>> = N;
template <int N>
inline constexpr int capacity<AtMost<N>> = N;

template <class Extent>
inline constexpr bool is_bounded = capacity<Extent> != unbounded;

/// Whether an extent is known to be a multiple of `Factor`.
template <int Factor, class Extent>
inline constexpr bool divides = false;
template <int Factor, int N>
inline constexpr bool divides<Factor, Fixed<N>> = N % Factor == 0;

template <class Extent>
inline constexpr bool is_fixed = false;
template <int N>
inline constexpr bool is_fixed<Fixed<N>> = true;

/// An `Extent` of the given value, which a fixed one has already.
template <class Extent>
SHOAL_FN Extent as_extent(int value) {
  if constexpr (is_fixed<Extent>) {
    return {};
  } else {
    return Extent{value};
  }
}

SHOAL_FN constexpr int least(int a, int b) { return a < b ? a : b; }

template <int A, int B>
SHOAL_FN constexpr Fixed<least(A, B)> least(Fixed<A> /*a*/, Fixed<B> /*b*/) {
  return {};
}

SHOAL_FN constexpr int greatest(int a, int b) { return a < b ? b : a; }

template <int A, int B>
SHOAL_FN constexpr Fixed<greatest(A, B)> greatest(Fixed<A> /*a*/, Fixed<B> /*b*/) {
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
template <int Begin, int End, class Body>
SHOAL_FN void each(Fixed<Begin> /*begin*/, Fixed<End> /*end*/, Body const& body) {
  SHOAL_UNROLL
  for (int i = Begin; i < End; ++i) body(i);
}

/// Compilers unroll inner loops first, when a `begin` that an outer loop gives is not yet constant.
template <int End, class Body>
SHOAL_FN void each(int begin, Fixed<End> end, Body const& body) {
  each(Fixed<0>{}, end, [&](int i) {
    if (i >= begin) body(i);
  });
}

template <class Body>
SHOAL_FN void each(int begin, int end, Body const& body) {
  SHOAL_NO_UNROLL
  for (int i = begin; i < end; ++i) body(i);
}

template <class Extent, class Body>
SHOAL_FN void each(Extent end, Body const& body) {
  each(Fixed<0>{}, end, body);
}

/// Calls `body` with `value`, which is from 1 to `Most`, as a fixed extent.
template <int Most, class Body>
SHOAL_FN void with_fixed(int value, Body const& body) {
  if constexpr (Most > 1) {
    if (value < Most) return with_fixed<Most - 1>(value, body);
  }
  body(Fixed<Most>{});
}

/// Covers [0, end) by calls of `body(first, width)`, with fixed widths: `Width`, then narrower.
template <int Width, int... Narrower, class Body>
SHOAL_FN void each_strip(int end, Body const& body, int first = 0) {
  SHOAL_NO_UNROLL
  for (; first + Width <= end; first += Width) body(first, Fixed<Width>{});
  if constexpr (sizeof...(Narrower) > 0) each_strip<Narrower...>(end, body, first);
}

/// Calls `put(i, get(i))` for i in [begin, end). On a GPU a load that might alias a store waits for
/// it, so a loop that is not unrolled gets several values before it puts any.
template <class End, class Get, class Put>
SHOAL_FN void each_moved(int begin, End end, Get const& get, Put const& put) {
  if constexpr (is_fixed<End> || !on_gpu) {
    each(begin, end, [&](int i) { put(i, get(i)); });
  } else {
    each_strip<8, 4, 1>(
        end,
        [&](int first, auto width) {
          decltype(get(0)) values[decltype(width)::value];
          each(width, [&](int i) { values[i] = get(first + i); });
          each(width, [&](int i) { put(first + i, values[i]); });
        },
        begin);
  }
}

template <class Extent, class Body>
SHOAL_FN void each_reversed(Extent end, Body const& body) {
  each(end, [&](int i) { body(end - 1 - i); });
}

}  // namespace shoal::core
