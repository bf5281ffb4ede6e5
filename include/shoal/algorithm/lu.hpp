// LU factorisation with partial pivoting, by whichever method suits the team and the storage.
#pragma once

#include <shoal/algorithm/lu_by_panels.hpp>
#include <shoal/algorithm/lu_by_tiles.hpp>
#include <shoal/core/status.hpp>

namespace shoal::core {

/// Overwrites `a` with L and U, where P A = L U and P is left in `order`. As in LAPACK, the factors
/// of a singular matrix are complete. `on_pivot(k, pivot, swapped)` sees each step.
/// L is in a form that `apply_elimination` takes, and that `settle` turns into LAPACK's.
/// The whole team calls it; every member gets the status.
template <class A, class Order, class OnPivot>
SHOAL_FN auto lu_in_place(A& a, Order& order, OnPivot const& on_pivot) {
  Status<typename A::Value> status;
  auto const check = [&](int k, auto pivot, auto swapped) {
    status.check_pivot(pivot, k);
    on_pivot(k, pivot, swapped);
  };
  if constexpr (wants_tiles<A>) {
    eliminate_by_tiles(a, order);
    each(order.swaps.rows(), [&](int k) { check(k, a(k, k), order.swaps(k, 0) != k); });
  } else if constexpr (wants_panels<A>) {
    eliminate_by_panels(a, order, check);
  } else {
    eliminate(a, order, 0, least(a.rows(), a.cols()), check);
  }
  if (a.rows() != a.cols()) status.require_finite(taint_of(a));
  return status;
}

template <class A, class Order>
SHOAL_FN auto lu_in_place(A& a, Order& order) {
  return lu_in_place(a, order, [](int /*k*/, auto /*pivot*/, auto /*swapped*/) {});
}

template <class A, class Order>
SHOAL_FN void settle(A& lu, Order const& order) {
  if constexpr (wants_tiles<A>) swap_earlier_panels(lu, order);
}

/// Overwrites x with L⁻¹ P x, given unsettled factors. Its rows are then in `order`.
template <class A, class Order, class X>
SHOAL_FN void apply_elimination(A const& lu, Order const& order, X& x) {
  if constexpr (wants_tiles<A>) {
    for (int k = 0; k < lu.cols(); k += panel_size) apply_panel(lu, order, k, x);
  } else {
    order.permute(x);
    substitute<Triangle::lower>(lu, UnitDiagonal{}, order, x);
  }
}

}  // namespace shoal::core
