// The register-tiled update that the blocked algorithms spend their time in. One thread only.
#pragma once

#include <shoal/core/storage.hpp>

namespace shoal::core {

/// Blocking pays where one thread works on a matrix in memory, and is limited by its loads.
template <class A>
inline constexpr bool wants_blocks = A::Team::solo && !A::in_registers;

/// The rows of a tile, and so the width of a blocked algorithm's panels.
inline constexpr int block_size = 4;

template <class A, class Rows, class Cols>
SHOAL_FN void subtract_tile(A const& c, A const& a, A const& b, int row, int col, Rows rows,
                            Cols cols) {
  auto tile = make_matrix<typename A::Value>(c.team(), rows, cols);
  each_entry(tile, [&](int i, int j) { tile(i, j) = c(row + i, col + j); });
  each(a.cols(), [&](int k) {
    each_entry(tile, [&](int i, int j) {
      tile(i, j) = minus_product(tile(i, j), a(row + i, k), b(k, col + j));
    });
  });
  each_entry(tile, [&](int i, int j) { c(row + i, col + j) = tile(i, j); });
}

/// c -= a b.
template <class A>
SHOAL_OUTLINE void subtract_product(A const c, A const a, A const b) {
  // The tile takes half of the vector registers: there are 32 where they are 64 bytes wide.
  using T = typename A::Value;
  constexpr Fixed<(sizeof(RealOf<T>) == 64 ? 4 : 2) / (is_complex<T> ? 2 : 1)> width;
  auto const strip = [&](int row, auto rows) {
    int col = 0;
    for (; col + width <= c.cols(); col += width) subtract_tile(c, a, b, row, col, rows, width);
    for (; col < c.cols(); ++col) subtract_tile(c, a, b, row, col, rows, Fixed<1>{});
  };
  if (a.cols() == 0) return;
  int row = 0;
  for (; row + block_size <= c.rows(); row += block_size) strip(row, Fixed<block_size>{});
  for (; row < c.rows(); ++row) strip(row, Fixed<1>{});
}

}  // namespace shoal::core
