// Register tiles, with which one thread works on a matrix in memory at the pace of its multipliers
// and not of its loads and stores.
#pragma once

#include <shoal/core/storage.hpp>

namespace shoal::core {

template <class A>
inline constexpr bool wants_tiles = A::Team::solo && !A::in_registers;

/// Half of the vector registers hold a tile: there are 32 of them where they are 64 bytes wide.
template <class T>
inline constexpr int tile_width = (sizeof(RealOf<T>) == 64 ? 4 : 2) / (is_complex<T> ? 2 : 1);

template <class A, class Rows, class Cols>
SHOAL_FN auto get_tile(A const& a, int row, int col, Rows rows, Cols cols) {
  auto tile = make_matrix<typename A::Value>(a.team(), rows, cols);
  each_entry(tile, [&](int i, int j) { tile(i, j) = a(row + i, col + j); });
  return tile;
}

template <class A, class Tile>
SHOAL_FN void set_tile(A const& a, int row, int col, Tile const& tile) {
  each_entry(tile, [&](int i, int j) { a(row + i, col + j) = tile(i, j); });
}

/// tile -= a b, for as many rows of `a` and columns of `b` as the tile has.
template <class Tile, class A, class B>
SHOAL_FN void subtract_product(Tile& tile, A const& a, B const& b) {
  each(a.cols(), [&](int k) {
    each_entry(tile,
               [&](int i, int j) { tile(i, j) = minus_product(tile(i, j), a(i, k), b(k, j)); });
  });
}

}  // namespace shoal::core
