// Linear systems, from the LU factors of their matrix.
#pragma once

#include <shoal/algorithm/lu.hpp>
#include <shoal/core/view.hpp>

namespace shoal::core {

enum class Factors : char {
  unsettled,   ///< as `lu_in_place` leaves them
  settled,     ///< in LAPACK's form
  transposed,  ///< the transpose of that, for solving with Aᵀ
};

/// Solves A x = b, given P A = L U. The views `b` and `x` may be the same, and are streamed.
/// The whole team calls it.
template <Factors Form, class A, class Order, class B, class X>
SHOAL_FN void lu_solve(A const& lu, Order const& order, B const& b, X const& x,
                       Status<typename A::Value>& status) {
  auto const diagonal = diagonal_divisors(lu, order);
  auto block = make_column_block(lu.team(), b);
  each_column_block(block, b, x, [&](auto const& from, auto const& to) {
    if constexpr (Form == Factors::transposed) {
      from.read(block, order.positions());
      status.fail_if(taint_of(block) != 0, status_not_finite);
      substitute<Triangle::lower>(lu, diagonal, order, block);
      substitute<Triangle::upper>(lu, UnitDiagonal{}, order, block);
      order.unpermute(block);
      to.write(block);
    } else {
      from.read(block);
      status.fail_if(taint_of(block) != 0, status_not_finite);
      if constexpr (Form == Factors::unsettled) {
        apply_elimination(lu, order, block);
      } else {
        order.permute(block);
        substitute<Triangle::lower>(lu, UnitDiagonal{}, order, block);
      }
      substitute<Triangle::upper>(lu, diagonal, order, block);
      to.write(block, order.positions());
    }
  });
}

/// The status that `lu_in_place` gave, or would have given, for factors that come from outside.
template <class A, class Order>
SHOAL_FN auto check_factors(A const& lu, Order const& order) {
  using T = typename A::Value;
  Status<T> status;
  status.require_finite(taint_of(lu));
  auto diagonal = make_column<T>(lu);
  each(lu.own_rows(), [&](int r) { diagonal(r, 0) = order.diagonal_entry(lu, r); });
  each(lu.cols(),
       [&](int k) { status.check_pivot(share_row(diagonal, order.positions(), k)[0], k); });
  return status;
}

/// Whether any of `swaps` is not the number of a row. Those are zeroed, so that using them is safe.
template <class Swaps>
SHOAL_FN auto disarm_bad_swaps(Swaps& swaps) {
  using Index = typename Swaps::Value;
  int const n = swaps.rows();
  auto found = Index{} != 0;
  each(swaps.own_rows(), [&](int r) {
    auto const bad = swaps(r, 0) < 0 || swaps(r, 0) >= n;
    swaps(r, 0) = select(bad, Index{}, swaps(r, 0));
    found = found || bad;
  });
  if constexpr (Swaps::Team::solo) {
    return found;
  } else {
    return swaps.team().max(found ? 1 : 0) != 0;
  }
}

}  // namespace shoal::core
