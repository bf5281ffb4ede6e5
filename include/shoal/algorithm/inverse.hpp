// The inverse, by whichever method suits the team and the storage.
#pragma once

#include <shoal/algorithm/gauss_jordan.hpp>
#include <shoal/algorithm/lu.hpp>
#include <shoal/core/view.hpp>

namespace shoal::core {

/// Solves L U X = P, a block of columns at a time. One thread only.
template <class A, class X>
SHOAL_FN auto invert_by_lu(A& a, X const& x) {
  using T = typename A::Value;
  auto order = make_row_order(a);
  auto const status = lu_in_place(a, order);
  settle(a, order);
  auto const diagonal = diagonal_divisors(a, order);

  auto origins = make_column<IndexOf<T>>(a);
  each(a.rows(), [&](int i) { origins(i, 0) = index<T>(i); });
  order.permute(origins);

  auto const block = make_column_block(a.team(), x);
  for (int first = 0; first < a.cols(); first += block.cols()) {
    auto const to = x.columns(first, block.cols());
    auto part = block.block(0, 0, to.rows, to.cols);
    each_entry(part, [&](int i, int j) {
      part(i, j) = select(origins(i, 0) == first + j, constant<T>(1), T{});
    });
    substitute<Triangle::lower>(a, UnitDiagonal{}, order, part);
    substitute<Triangle::upper>(a, diagonal, order, part);
    to.write(part);
  }
  return status;
}

/// Writes the inverse of `a`, which it destroys, to the view `x`.
/// The whole team calls it; every member gets the status.
template <class A, class X>
SHOAL_FN auto invert(A& a, X const& x) {
  if constexpr (wants_tiles<A>) {
    return invert_by_lu(a, x);
  } else {
    return invert_by_gauss_jordan(a, x);
  }
}

/// The inverse as a matrix that the team holds. It takes one scratch matrix.
template <class A>
SHOAL_FN auto inv(A const& a, Status<typename A::Value>& status) {
  auto result = copy_of(a);
  auto const scratch = make_scratch(a);
  status.merge(invert(result, scratch));
  a.team().sync();
  scratch.read(result);
  return result;
}

}  // namespace shoal::core
