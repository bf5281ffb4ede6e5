// The inverse by Gauss-Jordan elimination with partial pivoting. It needs no second matrix and
// keeps every row busy at every step, which suits registers and teams. (It is no way to solve a
// system: its backward error grows with the condition number.)
#pragma once

#include <shoal/core/divisor.hpp>
#include <shoal/core/panel.hpp>
#include <shoal/core/row_order.hpp>
#include <shoal/core/status.hpp>

namespace shoal::core {

/// Step k. It drops the eliminated column off the left and appends a column of the inverse, so the
/// pivot is always in column 0, and a team can run the same instructions for every panel. The pivot
/// row is left for the caller to multiply by its entry in `row_scale`.
template <class A, class Order, class Column, class T>
SHOAL_FN void exchange(A& a, Order& order, int k, Column& row_scale, Status<T>& status) {
  auto const pivot_row = order.choose_pivot(a, k, 0).row;
  status.check_pivot(pivot_row[0], k);
  Divisor<T> const by_pivot(pivot_row[0]);
  each(a.own_rows(), [&](int r) {
    bool const is_pivot = row_of(a, order.positions(), r) == k;
    T const multiplier = select(is_pivot, T{}, by_pivot(a(r, 0)));
    subtract_row<1, rounds_products<typename A::Rows>>(a, r, multiplier, pivot_row);
    a(r, a.cols() - 1) = select(is_pivot, constant<T>(1), T{} - multiplier);
    row_scale(r, 0) = select(is_pivot, by_pivot.reciprocal(), row_scale(r, 0));
  });
}

/// Steps [k, k + Size). Made on the first columns alone, they leave there the combination of pivot
/// rows that each row becomes, which is then applied to the other columns.
template <int Size, class A, class Order, class Column, class T>
SHOAL_FN void exchange_panel(A& a, Order& order, int k, Column& row_scale, Status<T>& status) {
  auto left = get_columns<Size>(a, 0);
  each(left.cols(), [&](int i) { exchange(left, order, k + i, row_scale, status); });

  auto weights = left;
  each_entry(left, [&](int r, int j) {
    weights(r, j) = select(order.positions()[r] == k + j, constant<T>(1), T{}) - left(r, j);
  });
  subtract_panel<Size>(a, weights, share_panel<Size>(a, order.positions(), k, Size), Size);
  set_columns(a, a.cols() - Size, left);
}

/// Writes the inverse of `a`, which it destroys, to the view `x`.
/// The whole team calls it; every member gets the status.
template <class A, class X>
SHOAL_FN auto invert_by_gauss_jordan(A& a, X const& x) {
  using T = typename A::Value;
  Status<T> status;
  auto order = make_row_order(a);
  auto row_scale = make_column<T>(a);
  each(a.own_rows(), [&](int r) { row_scale(r, 0) = T{}; });

  if constexpr (wants_panels<A>) {
    each_panel</*Unroll=*/false>(a.cols(), [&](int k, auto size) {
      exchange_panel<decltype(size)::value>(a, order, k, row_scale, status);
    });
  } else {
    each(a.cols(), [&](int k) { exchange(a, order, k, row_scale, status); });
  }

  each_entry(a, [&](int r, int j) { a(r, j) = a(r, j) * row_scale(r, 0); });
  auto const columns = order.unpermute_columns(a);
  x.write(a, order.positions(), columns);
  return status;
}

}  // namespace shoal::core
