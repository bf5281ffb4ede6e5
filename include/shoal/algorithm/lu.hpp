// LU factorisation with partial pivoting.
#pragma once

#include <shoal/algorithm/substitution.hpp>
#include <shoal/core/status.hpp>

namespace shoal::core {

/// Steps [first, last) of Gaussian elimination, on the columns before `end`.
template <class A, class Order, class Last, class End, class OnPivot>
SHOAL_FN void eliminate(A& a, Order& order, int first, Last last, End end, OnPivot const& on_pivot) {
  using T = typename A::Value;
  each(first, last, [&](int k) {
    auto const came_from = order.choose_pivot(a, k, k);
    auto const pivot_row = share_row(a, order.positions(), k, k);
    on_pivot(k, pivot_row[k], came_from != k);
    Divisor<T> const by_pivot(pivot_row[k]);
    order.each_below(a, k, [&](int r, bool below) {
      T const multiplier = by_pivot(select(below, a(r, k), T{}));
      a(r, k) = select(below, multiplier, a(r, k));
      subtract_row(a, r, multiplier, pivot_row, k + 1, end);
    });
  });
}

/// Crout's order, a panel at a time: an entry is left alone until one product can bring it up to
/// date, so it is stored a few times and not once a step.
template <class A, class Order, class OnPivot>
SHOAL_FN void eliminate_by_blocks(A& a, Order& order, OnPivot const& on_pivot) {
  int const steps = least(a.rows(), a.cols());
  for (int k = 0; k < steps; k += block_size) {
    int const size = least(block_size, steps - k);
    int const below = a.rows() - k;
    int const right = a.cols() - k - size;
    subtract_product(a.block(k, k, below, size), a.block(k, 0, below, k), a.block(0, k, k, size));
    eliminate(a, order, k, k + size, k + size, on_pivot);
    A const u = a.block(k, k + size, size, right);
    subtract_product(u, a.block(k, 0, size, k), a.block(0, k + size, k, right));
    substitute<Triangle::lower>(a.block(k, k, size, size), UnitDiagonal{}, order, u);
  }
}

/// Overwrites `a` with L and U, where P A = L U and P is left in `order`. As in LAPACK, the factors
/// of a singular matrix are complete. `on_pivot(k, pivot, swapped)` sees each step.
/// The whole team calls it; every member gets the status.
template <class A, class Order, class OnPivot>
SHOAL_FN auto lu_in_place(A& a, Order& order, OnPivot const& on_pivot) {
  Status<typename A::Value> status;
  auto const check = [&](int k, auto pivot, auto swapped) {
    status.check_pivot(pivot, k);
    on_pivot(k, pivot, swapped);
  };
  if constexpr (wants_blocks<A>) {
    eliminate_by_blocks(a, order, check);
  } else {
    eliminate(a, order, 0, least(a.rows(), a.cols()), a.cols(), check);
  }
  if (a.rows() != a.cols()) status.require_finite(taint_of(a));
  return status;
}

template <class A, class Order>
SHOAL_FN auto lu_in_place(A& a, Order& order) {
  return lu_in_place(a, order, [](int /*k*/, auto /*pivot*/, auto /*swapped*/) {});
}

}  // namespace shoal::core
