// Loops that take one column of a matrix after another. Small matrices in registers unroll them.
// For larger ones that would make more code than a GPU's instruction cache holds, which is several
// times slower, so a team *rolls* each few steps into a loop. A step is then no constant, and
// cannot index registers, but the compiler knows its phase and leaves out what earlier phases
// finished.
#pragma once

#include <shoal/core/strips.hpp>

namespace shoal::core {

/// It goes by the rows, so that a matrix and a column of it agree.
template <class A>
inline constexpr bool rolls_steps =
    A::in_registers && !A::Team::solo &&
    capacity<typename A::Rows> > (sizeof(typename A::Value) == 4 ? 16 : 12);

/// A number from `low` to `high`, which are constants if the matrix is in registers. They are the
/// number itself unless steps are rolled.
struct Step {
  int value, low, high;

  SHOAL_FN static Step exactly(int k) { return {k, k, k}; }

  SHOAL_FN operator int() const { return value; }  // NOLINT(*-explicit-constructor)
  SHOAL_FN Step plus(int n) const { return {value + n, low + n, high + n}; }
  SHOAL_FN bool is_below(int n) const { return high < n || (low < n && value < n); }
  SHOAL_FN bool is_wide() const { return high - low >= 8; }
};

/// Calls `body(step)` for the steps in [0, count), upwards unless `Reversed`.
template <bool Reversed = false, class A, class Count, class Body>
SHOAL_FN void each_step(A const& /*a*/, Count count, Body const& body) {
  if constexpr (rolls_steps<A>) {
    constexpr int length = capacity<typename A::Rows> <= 32 ? 4 : 16;
    constexpr Fixed<ceil_div(Count::value, length)> phases;
    each(phases, [&](int phase) {
      int const low = (Reversed ? phases - 1 - phase : phase) * length;
      int const high = least(low + length, count) - 1;
      each(low, high + 1, [&](int k) { body(Step{Reversed ? low + high - k : k, low, high}); });
    });
  } else {
    each(count, [&](int k) { body(Step::exactly(Reversed ? count - 1 - k : k)); });
  }
}

/// Covers the columns [first, end) by strips, and in a rolled step a few before.
template <class End, class Body>
SHOAL_FN void strips_from(Step first, End end, Body const& body) {
  in_strips(first.low, end, [&](auto strip) {
    if (!first.is_wide() || first.is_below(strip.start + strip.width)) body(strip);
  });
}

/// Likewise, but one column at a time.
template <class A, class Body>
SHOAL_FN void each_column_from(A const& a, Step first, Body const& body) {
  if constexpr (rolls_steps<A>) {
    strips_from(first, a.cols(),
                [&](auto strip) { strip([&](int /*place*/, int j) { body(j); }); });
  } else {
    each(first.low, a.cols(), body);
  }
}

/// For a rolled step, calls `body(j, j == k)` for column k and a few that it might have been.
template <class A, class Body>
SHOAL_FN void around_column(A const& a, Step k, Body const& body) {
  in_strips(greatest(k.low, 0), a.cols(), [&](auto strip) {
    if (strip.start > k.high) return;
    if (k.is_wide() && (k < strip.start || k >= strip.start + strip.width)) return;
    strip([&](int /*place*/, int j) {
      if (j <= k.high) body(j, k == j);
    });
  });
}

/// Column k, as a function of the own row. Use it before the column changes.
template <class A>
SHOAL_FN auto column_of(A const& a, Step k) {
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
SHOAL_FN void set_column(A& a, Step k, int first, Entry const& entry) {
  if constexpr (rolls_steps<A>) {
    Values<typename A::Value, decltype(a.own_rows())::value> column{};
    each(first, a.own_rows(), [&](int r) { column[r] = entry(r); });
    around_column(a, k, [&](int j, bool is_it) {
      each(first, a.own_rows(), [&](int r) { a(r, j) = select(is_it, column[r], a(r, j)); });
    });
  } else {
    each(first, a.own_rows(), [&](int r) { a(r, k) = entry(r); });
  }
}

/// `x(r)` for the member that holds row i as its r-th, and anything for the others.
template <class A, class X>
SHOAL_FN auto at_row(A const& a, Step i, X const& x) {
  if constexpr (rolls_steps<A>) {
    int const first = i.low / A::Team::size;
    auto found = x(first);
    each(first + 1, a.own_rows(),
         [&](int r) { found = select(i.is_below(r * A::Team::size), found, x(r)); });
    return found;
  } else {
    return x(i / A::Team::size);
  }
}

/// Σ a(r, j) x(j) over j >= first, for each own row r of a strip. Before that, x must be zero.
template <class A, class AnyStrip, class X>
SHOAL_FN auto dot_rows(A const& a, AnyStrip rows, Step first, X const& x) {
  auto sums = zeros_for<typename A::Value>(rows);
  each_column_from(a, first, [&](int j) {
    auto const factor = x(j);
    rows([&](int place, int r) { sums[place] = plus_product(sums[place], a(r, j), factor); });
  });
  return sums;
}

}  // namespace shoal::core
