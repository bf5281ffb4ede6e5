// Loops that take one column of a matrix after another. Small matrices in registers unroll them.
// For larger ones that would make more code than a GPU's instruction cache holds, which is several
// times slower, so a team *rolls* them: the step is then no constant, and cannot index registers.
#pragma once

#include <shoal/core/strips.hpp>

namespace shoal::core {

/// It goes by the rows, so that a matrix and a column of it agree.
template <class A>
inline constexpr bool rolls_steps =
    A::in_registers && !A::Team::solo &&
    capacity<typename A::Rows> > (sizeof(typename A::Value) == 4 ? 16 : 12);

template <class A, class Count, class Body>
SHOAL_FN void each_step(A const& /*a*/, Count count, Body const& body) {
  each(as_extent<Either<rolls_steps<A>, int, Count>>(count), body);
}

/// The first own row that a step need visit, if it changes nothing above `row`.
template <class A>
SHOAL_FN int first_own_row(A const& /*a*/, int row) {
  return rolls_steps<A> ? 0 : row / A::Team::size;
}

/// Covers the columns [first, end) by strips. Rolled steps get whole ones, and so a few more.
template <class A, class End, class Body>
SHOAL_FN void strips_from(A const& /*a*/, int first, End end, Body const& body) {
  in_strips(first, end, [&](auto strip) {
    if constexpr (rolls_steps<A>) strip.first = strip.start;
    body(strip);
  });
}

/// Likewise, but one column at a time.
template <class A, class Body>
SHOAL_FN void each_column_from(A const& a, int first, Body const& body) {
  if constexpr (rolls_steps<A>) {
    strips_from(a, first, a.cols(),
                [&](auto strip) { strip([&](int /*place*/, int j) { body(j); }); });
  } else {
    each(first, a.cols(), body);
  }
}

/// Calls `body(j, j == k)` for column k, and in a rolled step for the rest of its strip.
template <class A, class Body>
SHOAL_FN void around_column(A const& a, int k, Body const& body) {
  if constexpr (rolls_steps<A>) {
    in_strips(0, a.cols(), [&](auto strip) {
      if (k / strip.width != strip.start / strip.width) return;
      strip([&](int place, int j) { body(j, k % strip.width == place); });
    });
  } else {
    body(k, true);
  }
}

/// Column k, as a function of the own row. Use it before the column changes.
template <class A>
SHOAL_FN auto column_of(A const& a, int k) {
  using T = typename A::Value;
  if constexpr (rolls_steps<A>) {
    Values<T, decltype(a.own_rows())::value> copy{};
    around_column(a, k, [&](int j, bool is_it) {
      each(a.own_rows(), [&](int r) { copy[r] = select(is_it, a(r, j), copy[r]); });
    });
    return [copy](int r) { return copy[r]; };
  } else {
    return [&a, k](int r) -> T { return a(r, k); };
  }
}

/// a(r, k) = entry(r), for the own rows from `first` on.
template <class A, class Entry>
SHOAL_FN void set_column(A& a, int k, int first, Entry const& entry) {
  if constexpr (rolls_steps<A>) {
    Values<typename A::Value, decltype(a.own_rows())::value> column;
    each(a.own_rows(), [&](int r) { column[r] = entry(r); });
    around_column(a, k, [&](int j, bool is_it) {
      each(a.own_rows(), [&](int r) { a(r, j) = select(is_it, column[r], a(r, j)); });
    });
  } else {
    each(first, a.own_rows(), [&](int r) { a(r, k) = entry(r); });
  }
}

/// `x(r)` for the member that holds row i as its r-th, and anything for the others.
template <class A, class X>
SHOAL_FN auto at_row(A const& a, int i, X const& x) {
  if constexpr (rolls_steps<A>) {
    auto found = x(0);
    each(1, a.own_rows(), [&](int r) { found = select(i >= r * A::Team::size, x(r), found); });
    return found;
  } else {
    return x(i / A::Team::size);
  }
}

/// Σ a(r, j) x(j) over j >= first, for each own row r of a strip. Before that, x must be zero.
template <class A, class AnyStrip, class X>
SHOAL_FN auto dot_rows(A const& a, AnyStrip rows, int first, X const& x) {
  auto sums = zeros_for<typename A::Value>(rows);
  each_column_from(a, first, [&](int j) {
    auto const factor = x(j);
    rows([&](int place, int r) { sums[place] = plus_product(sums[place], a(r, j), factor); });
  });
  return sums;
}

}  // namespace shoal::core
