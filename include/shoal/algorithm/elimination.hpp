// Gaussian elimination with partial pivoting, a column at a time.
#pragma once

#include <shoal/core/divisor.hpp>
#include <shoal/core/row_order.hpp>

namespace shoal::core {

/// Eliminates in a whole matrix, or in a panel of it whose first pivot is number `first`.
/// `on_pivot(k, pivot, swapped)` sees each step.
template <class A, class Order, class Steps, class OnPivot>
SHOAL_FN void eliminate(A& a, Order& order, int first, Steps steps, OnPivot const& on_pivot) {
  each(steps, [&](int j) {
    int const k = first + j;
    auto const pivot = order.choose_pivot(a, k, j);
    on_pivot(k, pivot.row[j], pivot.came_from != k);
    if (k + 1 == a.rows()) return;
    Divisor<typename A::Value, A::in_registers> const by_pivot(pivot.row[j]);
    order.each_below(a, k, [&](int r) {
      a(r, j) = by_pivot(a(r, j));
      subtract_row<0, rounds_products<typename A::Rows>>(a, r, a(r, j), pivot.row, j + 1);
    });
  });
}

}  // namespace shoal::core
