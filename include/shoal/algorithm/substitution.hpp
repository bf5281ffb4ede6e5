// Triangular systems, by forward and back substitution.
#pragma once

#include <shoal/algorithm/block_product.hpp>
#include <shoal/core/divisor.hpp>
#include <shoal/core/row_order.hpp>

namespace shoal::core {

enum class Triangle : char { lower, upper };

/// Stands for a diagonal of ones.
struct UnitDiagonal {
  SHOAL_FN UnitDiagonal block(int /*row*/, int /*col*/, int /*rows*/, int /*cols*/) const {
    return {};
  }
};

/// A divisor for each row's diagonal entry.
template <class A, class Order>
SHOAL_FN auto diagonal_divisors(A const& t, Order const& order) {
  using T = typename A::Value;
  auto diagonal = make_column<T>(t);
  each(t.own_rows(), [&](int r) { diagonal(r, 0) = T{}; });
  each(t.cols(), [&](int k) {
    order.each_at(t, k, [&](int r, bool at) { diagonal(r, 0) = select(at, t(r, k), diagonal(r, 0)); });
  });
  auto divisors = make_column<Divisor<T>>(t);
  each(t.own_rows(), [&](int r) { divisors(r, 0) = Divisor<T>(diagonal(r, 0)); });
  return divisors;
}

/// Solves for one unknown at a time, and takes it out of the remaining equations.
template <Triangle Part, class A, class Diagonal, class Order, class X>
SHOAL_FN void substitute_by_columns(A const& t, Diagonal const& diagonal, Order const& order, X& x) {
  using T = typename X::Value;
  each(t.cols(), [&](int step) {
    int const k = Part == Triangle::lower ? step : t.cols() - 1 - step;
    if constexpr (!is_same<Diagonal, UnitDiagonal>) {
      order.each_at(x, k, [&](int r, bool at) {
        each(x.cols(), [&](int j) { x(r, j) = select(at, diagonal(r, 0)(x(r, j)), x(r, j)); });
      });
    }
    auto const unknown = share_row(x, order.positions(), k);
    auto const remove = [&](int r, bool applies) {
      subtract_row(x, r, select(applies, t(r, k), T{}), unknown, 0, x.cols());
    };
    if constexpr (Part == Triangle::lower) {
      order.each_below(x, k, remove);
    } else {
      order.each_above(x, k, remove);
    }
  });
}

/// Solves for a few unknowns at a time, after one product has removed all the known ones.
template <Triangle Part, class A, class Diagonal, class Order>
SHOAL_OUTLINE void substitute_by_blocks(A const t, Diagonal const diagonal, Order const& order,
                                        A const x) {
  int const n = t.cols();
  for (int known = 0; known < n; known += block_size) {
    int const size = least(block_size, n - known);
    int const first = Part == Triangle::lower ? known : n - known - size;
    int const first_known = Part == Triangle::lower ? 0 : n - known;
    A unknowns = x.block(first, 0, size, x.cols());
    subtract_product(unknowns, t.block(first, first_known, size, known),
                     x.block(first_known, 0, known, x.cols()));
    substitute_by_columns<Part>(t.block(first, first, size, size),
                                diagonal.block(first, 0, size, 1), order, unknowns);
  }
}

/// Overwrites x with T⁻¹ x, where T is the strict `Part` of `t` plus `diagonal`. The rows of both
/// are in `order`. The whole team calls it.
template <Triangle Part, class A, class Diagonal, class Order, class X>
SHOAL_FN void substitute(A const& t, Diagonal const& diagonal, Order const& order, X& x) {
  if constexpr (wants_blocks<A>) {
    substitute_by_blocks<Part>(t, diagonal, order, x);
  } else {
    substitute_by_columns<Part>(t, diagonal, order, x);
  }
}

}  // namespace shoal::core
