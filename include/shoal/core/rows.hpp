// The two things that algorithms do with whole rows: share one with the team, and subtract a
// multiple of it from their own.
#pragma once

#include <shoal/core/storage.hpp>

namespace shoal::core {

/// Rows, or columns, where they were dealt.
struct Natural {};

/// The row of the whole matrix that a member's own r-th stands for. Spare rows are out of range.
template <class A, class RowMap>
SHOAL_FN int row_of(A const& a, RowMap const& rows, int r) {
  if constexpr (is_same<RowMap, Natural>) {
    return a.team().row(r);
  } else {
    return rows[r];
  }
}

template <class T, int N>
struct Values {
  T entries[N];
  SHOAL_FN T operator[](int j) const { return entries[j]; }
  SHOAL_FN T& operator[](int j) { return entries[j]; }
};

template <class A>
SHOAL_FN void copy_row(A const& a, int r, int first, typename A::Value* to) {
  each_moved(
      first, a.cols(), [&](int j) { return a(r, j); }, [&](int j, auto entry) { to[j] = entry; });
}

/// Copies the own rows that `chosen(r)` picks, from column `first` on, to `buffer`.
template <class A, class Chosen>
SHOAL_FN void publish_row(A const& a, Chosen const& chosen, int first, typename A::Value* buffer) {
  // For floats, a whole 16-byte piece needs fewer instructions than a ragged start.
  int const start = sizeof *buffer == 4 ? first - first % 4 : first;
  each(a.own_rows(), [&](int r) {
    if (chosen(r)) copy_row(a, r, start, buffer);
  });
}

/// Row k of `a`, for every member to index by column, from `first` on. It stays valid until the
/// call after next; for one thread's matrix of run-time width, until the row changes.
template <class A, class RowMap>
SHOAL_FN auto share_row(A const& a, RowMap const& rows, int k, int first = 0) {
  using T = typename A::Value;
  if constexpr (!A::Team::solo) {
    T* const buffer = a.team().workspace->template next_row_buffer<T>();
    publish_row(a, [&](int r) { return row_of(a, rows, r) == k; }, first, buffer);
    a.team().sync();
    return static_cast<T const*>(buffer);
  } else if constexpr (is_fixed<decltype(a.cols())>) {
    Values<T, decltype(a.cols())::value> copy;
    each(a.cols(), [&](int j) { copy.entries[j] = a(k, j); });
    return copy;
  } else {
    return static_cast<T const*>(&a(k, 0));
  }
}

/// A pivot row, as `share_row` gives it, and the position that it came from.
template <class Row, class Index>
struct Pivot {
  Row row;
  Index came_from;
};

/// a(r, j - Shift) = a(r, j) - factor * row[j], for each j >= first.
template <int Shift = 0, bool Rounded = false, class A, class Row>
SHOAL_FN void subtract_row(A& a, int r, typename A::Value factor, Row const& row,
                           int first = Shift) {
  auto const updated = [&](int j) {
    if constexpr (Rounded && !is_complex<typename A::Value>) {
      return a(r, j) - (factor * row[j] + typename A::Value{});  // the zero is what gets fused
    } else {
      return minus_product(a(r, j), factor, row[j]);
    }
  };
  each_moved(first, a.cols(), updated, [&](int j, auto entry) { a(r, j - Shift) = entry; });
}

/// Whether elimination should round its products. A fused one keeps the multiplier's rounding
/// error, and so misses that a matrix like [[1, 2], [3, 6]] is singular. In larger matrices, no
/// way of rounding makes that likely to be noticed.
template <class Rows>
inline constexpr bool rounds_products = capacity<Rows> <= 4;

}  // namespace shoal::core
