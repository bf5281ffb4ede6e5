// Blocked LU for a team.
#pragma once

#include <shoal/algorithm/elimination.hpp>
#include <shoal/core/panel.hpp>

namespace shoal::core {

/// Eliminates within a few columns, then updates all the others from the pivot rows as they were
/// before. Those rows are L₁₁ U₁₂, so the update L₂₁ U₁₂ is their product with L₂₁ L₁₁⁻¹.
template <int Size, class A, class Order, class OnPivot>
SHOAL_FN void eliminate_panel(A& a, Order& order, int k, OnPivot const& on_pivot) {
  auto panel = get_columns<Size>(a, k);
  eliminate(panel, order, k, panel.cols(), on_pivot);
  set_columns(a, k, panel);
  if (k + Size == a.cols()) return;

  auto const pivot_rows = share_panel<Size>(a, order.positions(), k, k);
  each(panel.own_rows(), [&](int r) {
    each_reversed(panel.cols(), [&](int j) {
      panel(r, j) = select(order.positions()[r] > k + j, panel(r, j), typename A::Value{});
      each(j + 1, panel.cols(), [&](int i) {
        panel(r, j) = minus_product(panel(r, j), panel(r, i), pivot_rows(i, k + j));
      });
    });
  });
  subtract_panel(a, panel, pivot_rows, k + Size);
}

template <class A, class Order, class OnPivot>
SHOAL_FN void eliminate_by_panels(A& a, Order& order, OnPivot const& on_pivot) {
  each_panel</*Unroll=*/true>(order.swaps.rows(), [&](int k, auto size) {
    eliminate_panel<decltype(size)::value>(a, order, k, on_pivot);
  });
}

}  // namespace shoal::core
