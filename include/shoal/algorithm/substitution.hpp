// Triangular systems, by forward and back substitution.
#pragma once

#include <shoal/algorithm/tiles.hpp>
#include <shoal/core/divisor.hpp>
#include <shoal/core/row_order.hpp>

namespace shoal::core {

enum class Triangle : char { lower, upper };

/// Stands for a diagonal of ones.
struct UnitDiagonal {};

/// A divisor for each row's diagonal entry.
template <class A, class Order>
SHOAL_FN auto diagonal_divisors(A const& t, Order const& order) {
  using ByEntry = Divisor<typename A::Value, A::in_registers>;
  auto divisors = make_column<ByEntry>(t);
  each(t.own_rows(), [&](int r) { divisors(r, 0) = ByEntry(order.diagonal_entry(t, r)); });
  return divisors;
}

/// Solves for one unknown at a time, and takes it out of the remaining equations.
template <Triangle Part, class A, class Diagonal, class Order, class X>
SHOAL_FN void substitute_by_columns(A const& t, Diagonal const& diagonal, Order const& order,
                                    X& x) {
  each(t.cols(), [&](int step) {
    int const k = Part == Triangle::lower ? step : t.cols() - 1 - step;
    if constexpr (!is_same<Diagonal, UnitDiagonal>) {
      order.each_at(
          x, k, [&](int r) { each(x.cols(), [&](int j) { x(r, j) = diagonal(r, 0)(x(r, j)); }); });
    }
    auto const unknown = share_row(x, order.positions(), k);
    auto const remove = [&](int r) { subtract_row(x, r, t(r, k), unknown); };
    if constexpr (Part == Triangle::lower) {
      order.each_below(x, k, remove);
    } else {
      order.each_above(x, k, remove);
    }
  });
}

/// Solves for a tile of unknowns at a time, after one product has taken out all the known ones.
template <Triangle Part, class A, class Diagonal, class Order>
SHOAL_OUTLINE void substitute_by_tiles(A const& triangle, Diagonal const& diagonal,
                                       Order const& order, A const& unknowns) {
  A const t = triangle;
  A const x = unknowns;
  int const n = t.cols();
  for (int known = 0; known < n; known += panel_size) {
    with_fixed<panel_size>(n - known, [&](auto size) {
      int const first = Part == Triangle::lower ? known : n - known - size;
      int const first_known = Part == Triangle::lower ? 0 : n - known;
      each_strip<tile_width<typename A::Value>, 1>(x.cols(), [&](int col, auto width) {
        auto tile = get_tile(x, first, col, size, width);
        subtract_product(tile, t.block(first, first_known, size, known),
                         x.block(first_known, col, known, width));
        auto const corner = t.block(first, first, size, size);
        if constexpr (is_same<Diagonal, UnitDiagonal>) {
          substitute_by_columns<Part>(corner, diagonal, order, tile);
        } else {
          substitute_by_columns<Part>(corner, diagonal.block(first, 0, size, 1), order, tile);
        }
        set_tile(x, first, col, tile);
      });
    });
  }
}

/// Overwrites x with T⁻¹ x, where T is the strict `Part` of `t` plus `diagonal`. The rows of both
/// are in `order`. The whole team calls it.
template <Triangle Part, class A, class Diagonal, class Order, class X>
SHOAL_FN void substitute(A const& t, Diagonal const& diagonal, Order const& order, X& x) {
  if constexpr (wants_tiles<A>) {
    substitute_by_tiles<Part>(t, diagonal, order, x);
  } else {
    substitute_by_columns<Part>(t, diagonal, order, x);
  }
}

}  // namespace shoal::core
