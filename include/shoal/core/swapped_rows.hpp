// Pivoting for one thread: rows really change places. See row_order.hpp for the interface.
#pragma once

#include <shoal/core/rows.hpp>

namespace shoal::core {

template <class Mask, class T>
SHOAL_FN void swap_if(Mask mask, T& a, T& b) {
  T const old_a = a;
  a = select(mask, b, a);
  b = select(mask, old_a, b);
}

/// Swaps row k with row p, which differs from lane to lane and is no less than `first`.
template <class A, class Index>
SHOAL_FN void swap_rows(A& a, int k, Index p, int first) {
  if constexpr (A::in_registers) {
    each(first, a.rows(), [&](int i) {
      if (i != k) each(a.cols(), [&](int j) { swap_if(p == i, a(k, j), a(i, j)); });
    });
  } else {
    // List the rows that some lane wants, without a branch that could be mispredicted, then carry
    // row k past them a few columns at a time.
    int wanted[sizeof(Index) / sizeof(int) + 1];
    int count = 0;
    each(first, a.rows(), [&](int i) {
      wanted[count] = i;
      count += static_cast<int>(any(p == i) & (i != k));
    });
    auto const swap_columns = [&](int j, auto width) {
      typename A::Value carried[width];
      each(width, [&](int c) { carried[c] = a(k, j + c); });
      each(count, [&](int w) {
        auto const here = p == wanted[w];
        auto* const row = &a(wanted[w], j);
        each(width, [&](int c) { swap_if(here, carried[c], row[c]); });
      });
      each(width, [&](int c) { a(k, j + c) = carried[c]; });
    };
    int j = 0;
    for (; j + 4 <= a.cols(); j += 4) swap_columns(j, Fixed<4>{});
    for (; j < a.cols(); ++j) swap_columns(j, Fixed<1>{});
  }
}

template <class Swaps>
class SwappedRows {
 public:
  Swaps swaps;

  template <class A>
  SHOAL_FN SwappedRows(A const& /*a*/, Swaps const& swaps) : swaps(swaps) {}

  SHOAL_FN void replay_swaps() { only_downwards_ = false; }

  template <class A>
  SHOAL_FN auto choose_pivot(A& a, int k, int column) {
    auto p = index<typename A::Value>(k);
    auto largest = magnitude(a(k, column));
    each(k + 1, a.rows(), [&](int i) {
      auto const candidate = magnitude(a(i, column));
      p = select(candidate > largest, index<typename A::Value>(i), p);
      largest = select(candidate > largest, candidate, largest);
    });
    swaps(k, 0) = p;
    swap_rows(a, k, p, k + 1);
    return p;
  }

  template <class Extent, class Body>
  SHOAL_FN void each_step(Extent steps, Body const& body) const {
    each(steps, body);
  }

  template <class A, class Body>
  SHOAL_FN void each_below(A const& a, int k, Body const& body) const {
    each(k + 1, a.rows(), [&](int i) { body(i, true); });
  }

  template <class A, class Body>
  SHOAL_FN void each_above(A const& a, int k, Body const& body) const {
    each_reversed(a.rows(), [&](int i) {
      if (i < k) body(i, true);
    });
  }

  template <class A, class Body>
  SHOAL_FN void each_at(A const& /*a*/, int k, Body const& body) const {
    body(k, true);
  }

  SHOAL_FN Natural positions() const { return {}; }

  template <class B>
  SHOAL_FN void permute(B& b) const {
    each(swaps.rows(), [&](int k) { swap(b, k); });
  }

  template <class B>
  SHOAL_FN void unpermute(B& b) const {
    each_reversed(swaps.rows(), [&](int k) { swap(b, k); });
  }

  template <class A>
  SHOAL_FN Natural unpermute_columns(A& a) const {
    each_reversed(a.cols(), [&](int k) {
      each(k + 1, a.cols(), [&](int j) {
        each(a.rows(), [&](int i) { swap_if(swaps(k, 0) == j, a(i, k), a(i, j)); });
      });
    });
    return {};
  }

 private:
  template <class B>
  SHOAL_FN void swap(B& b, int k) const {
    swap_rows(b, k, swaps(k, 0), only_downwards_ ? k + 1 : 0);
  }

  bool only_downwards_ = true;  // as elimination's swaps are, but a caller's need not be
};

}  // namespace shoal::core
