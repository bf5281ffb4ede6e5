// Blocked LU for a team that holds its matrix in registers.
#pragma once

#include <shoal/algorithm/elimination.hpp>
#include <shoal/core/panel.hpp>

namespace shoal::core {

/// Eliminates within a few columns, then updates all the others from the pivot rows as they were
/// before. Those rows are L₁₁ U₁₂, so the update L₂₁ U₁₂ is their product with L₂₁ L₁₁⁻¹.
template <int First = 0, class A, class Order, class OnPivot>
SHOAL_FN void eliminate_by_panels(A& a, Order& order, OnPivot const& on_pivot) {
  using T = typename A::Value;
  constexpr int steps = decltype(least(a.rows(), a.cols()))::value;
  constexpr int size = least(panel_size, steps - First);
  auto panel = get_columns<size>(a, First);
  eliminate(panel, order, First, panel.cols(), on_pivot);
  set_columns(a, First, panel);
  if constexpr (First + size < decltype(a.cols())::value) {
    auto const pivot_rows = share_panel<size, First>(a, order.positions(), First);
    each(panel.own_rows(), [&](int r) {
      each_reversed(panel.cols(), [&](int j) {
        panel(r, j) = select(order.positions()[r] > First + j, panel(r, j), T{});
        each(j + 1, panel.cols(), [&](int i) {
          panel(r, j) = minus_product(panel(r, j), panel(r, i), pivot_rows(i, First + j));
        });
      });
    });
    subtract_panel<First + size>(a, panel, pivot_rows);
  }
  if constexpr (First + size < steps) eliminate_by_panels<First + size>(a, order, on_pivot);
}

}  // namespace shoal::core
