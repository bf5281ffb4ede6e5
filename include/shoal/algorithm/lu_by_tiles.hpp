// Blocked LU for one thread and a matrix in memory. Swapping rows costs lanes as much as the
// arithmetic does, so L is left unswapped until someone needs it in LAPACK's form.
// The functions copy their handles so that the compiler need not fear that stores change them.
#pragma once

#include <shoal/algorithm/elimination.hpp>
#include <shoal/algorithm/substitution.hpp>

namespace shoal::core {

/// Does to `target` what eliminating the panel that starts at column k did to the rows of
/// `factors`.
template <class A, class Order>
SHOAL_OUTLINE void apply_panel(A const& factors, Order const& order, int k, A const& target) {
  A const lu = factors;
  A x = target;
  with_fixed<panel_size>(order.swaps.rows() - k, [&](auto size) {
    each(k, k + size, [&](int i) { swap_rows(x, i, order.swaps(i, 0), i + 1); });
    each_strip<tile_width<typename A::Value>, 1>(x.cols(), [&](int col, auto width) {
      auto u = get_tile(x, k, col, size, width);
      substitute_by_columns<Triangle::lower>(lu.block(k, k, size, size), UnitDiagonal{}, order, u);
      set_tile(x, k, col, u);
      each(k + size, lu.rows(), [&](int i) {
        auto row = get_tile(x, i, col, Fixed<1>{}, width);
        subtract_product(row, lu.block(i, k, 1, size), u);
        set_tile(x, i, col, row);
      });
    });
  });
}

template <class A, class Order>
SHOAL_OUTLINE void eliminate_by_tiles(A const& matrix, Order& order) {
  A const a = matrix;
  Order own_order = order;
  int const steps = order.swaps.rows();
  for (int k = 0; k < steps; k += panel_size) {
    with_fixed<panel_size>(steps - k, [&](auto size) {
      auto panel = a.block(0, k, a.rows(), size);
      eliminate(panel, own_order, k, size, [](int /*k*/, auto /*pivot*/, auto /*swapped*/) {});
      if (k + size < a.cols()) {
        apply_panel(matrix, order, k, a.block(0, k + size, a.rows(), a.cols() - k - size));
      }
    });
  }
}

/// Makes in each panel of L the swaps that came after it.
template <class A, class Order>
SHOAL_OUTLINE void swap_earlier_panels(A const& a, Order const& order) {
  each(panel_size, order.swaps.rows(), [&](int k) {
    auto left = a.block(0, 0, a.rows(), k - k % panel_size);
    swap_rows(left, k, order.swaps(k, 0), k + 1);
  });
}

}  // namespace shoal::core
