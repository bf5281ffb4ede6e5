// The inverse by Gauss-Jordan elimination with partial pivoting. It needs no second matrix and
// keeps every row busy at every step, which suits registers and teams. (It is no way to solve a
// system: its backward error grows with the condition number.)
#pragma once

#include <shoal/core/divisor.hpp>
#include <shoal/core/row_order.hpp>
#include <shoal/core/status.hpp>

namespace shoal::core {

/// Writes the inverse of `a`, which it destroys, to the view `x`.
/// The whole team calls it; every member gets the status.
template <class A, class X>
SHOAL_FN auto invert_by_gauss_jordan(A& a, X const& x) {
  using T = typename A::Value;
  Status<T> status;
  auto order = make_row_order(a);
  auto row_scale = make_column<T>(a);
  each(a.own_rows(), [&](int r) { row_scale(r, 0) = T{}; });

  // Each step drops the eliminated column off the left and appends a column of the inverse. So the
  // pivot is always in column 0, and a team can run the same instructions for every step.
  order.each_step(a.cols(), [&](int k) {
    order.choose_pivot(a, k, 0);
    auto const pivot_row = share_row(a, order.positions(), k);
    status.check_pivot(pivot_row[0], k);
    Divisor<T> const by_pivot(pivot_row[0]);
    each(a.own_rows(), [&](int r) {
      bool const is_pivot = row_of(a, order.positions(), r) == k;
      T const multiplier = select(is_pivot, T{}, by_pivot(a(r, 0)));
      subtract_row<1>(a, r, multiplier, pivot_row, 1, a.cols());
      a(r, a.cols() - 1) = select(is_pivot, constant<T>(1), -multiplier);
      row_scale(r, 0) = select(is_pivot, by_pivot.reciprocal(), row_scale(r, 0));
    });
  });

  each_entry(a, [&](int r, int j) { a(r, j) = a(r, j) * row_scale(r, 0); });
  auto const columns = order.unpermute_columns(a);
  x.write(a, order.positions(), columns);
  return status;
}

}  // namespace shoal::core
