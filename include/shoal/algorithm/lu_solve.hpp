// Linear systems, from the LU factors of their matrix.
#pragma once

#include <shoal/algorithm/lu.hpp>
#include <shoal/core/view.hpp>

namespace shoal::core {

/// Overwrites x, whose rows are in `order`, with (L U)⁻¹ x.
template <class A, class Diagonal, class Order, class X>
SHOAL_FN void lu_substitute(A const& lu, Diagonal const& diagonal, Order const& order, X& x) {
  substitute<Triangle::lower>(lu, UnitDiagonal{}, order, x);
  substitute<Triangle::upper>(lu, diagonal, order, x);
}

/// Solves A x = b, given P A = L U; or if `Transposed`, Aᵀ x = b, given (L U)ᵀ. The views `b` and
/// `x` may be the same, and are streamed. The whole team calls it.
template <bool Transposed = false, class A, class Order, class B, class X>
SHOAL_FN void lu_solve(A const& lu, Order const& order, B const& b, X const& x,
                       Status<typename A::Value>& status) {
  auto const diagonal = diagonal_divisors(lu, order);
  auto block = make_column_block(lu.team(), b);
  each_column_block(block, b, x, [&](auto const& from, auto const& to) {
    if constexpr (Transposed) {
      from.read(block, order.positions());
      status.require_finite(taint_of(block));
      substitute<Triangle::lower>(lu, diagonal, order, block);
      substitute<Triangle::upper>(lu, UnitDiagonal{}, order, block);
      order.unpermute(block);
      to.write(block);
    } else {
      from.read(block);
      status.require_finite(taint_of(block));
      order.permute(block);
      lu_substitute(lu, diagonal, order, block);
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
  each(lu.cols(), [&](int k) {
    order.each_at(lu, k, [&](int r, bool /*at*/) { diagonal(r, 0) = lu(r, k); });
    status.check_pivot(share_row(diagonal, order.positions(), k)[0], k);
  });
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
