// The matrix product: each member builds its own rows, a tile at a time.
#pragma once

#include <shoal/fused/exchange.hpp>

namespace shoal::fused {

/// sum + x y
template <class Sum, class X, class Y>
SHOAL_FN Sum plus_term(Sum sum, X x, Y y) {
  if constexpr (core::is_same<X, Y>) {
    return core::plus_product(sum, x, y);
  } else {
    return sum + times(x, y);
  }
}

/// Fills the tile of `c` whose corner is the member's own (r, j). `a` is indexed by own rows too.
template <class C, class A, class B, class Terms, class Height, class Width>
SHOAL_FN void multiply_tile(C& c, A const& a, B const& b, Terms terms, int r, int j, Height height,
                            Width width) {
  typename C::Value sums[Height::value][Width::value]{};
  auto const each_sum = [&](auto const& body) {
    each(height, [&](int down) { each(width, [&](int across) { body(down, across); }); });
  };
  auto const add_terms = [&](int first, auto count) {
    each(count, [&](int k) {
      each_sum([&](int down, int across) {
        auto& sum = sums[down][across];
        sum = plus_term(sum, a(r + down, first + k), b(first + k, j + across));
      });
    });
  };
  if constexpr (core::is_fixed<Terms> || !core::on_gpu) {
    add_terms(0, terms);
  } else {
    core::each_strip<4, 1>(terms, add_terms);  // so that loads are wide, and overlap
  }
  each_sum([&](int down, int across) { c(r + down, j + across) = sums[down][across]; });
}

template <class C, class A, class B>
SHOAL_OUTLINE void multiply_in_strips(C& c, A const& a, B const b) {
  constexpr int tallest = Team::solo && !core::is_complex<typename C::Value> ? 4 : 2;
  core::each_strip<tallest, 1>(c.own_rows(), [&](int r, auto height) {
    core::each_strip<4, 1>(c.cols(), [&](int j, auto width) {
      multiply_tile(c, a, b, a.cols(), r, j, height, width);
    });
  });
}

template <Kind Left, Kind Right, int M, int K, int N>
SHOAL_FN auto product(Matrix<Left, M, K> const& a, Matrix<Right, K, N> const& b) {
  constexpr int most_unrolled = 400;
  Matrix<most(Left, Right), M, N> c(*a.context);
  Exchange exchange(*a.context);
  auto const right = exchange.publish(b);
  auto const rows = c.own.own_rows();
  if constexpr (is_large<M, N> || is_large<M, K> || is_large<K, N>) {
    multiply_in_strips(c.own, a.own, right);
  } else if constexpr (Team::solo) {
    each(rows, [&](int r) {
      multiply_tile(c.own, a.own, right, Fixed<K>{}, r, 0, Fixed<1>{}, Fixed<N>{});
    });
  } else if constexpr (core::ceil_div(M, Team::size) * K * N <= most_unrolled) {
    // One tile, so that each entry of b is loaded once.
    multiply_tile(c.own, a.own, right, Fixed<K>{}, 0, 0, rows, Fixed<N>{});
  } else {
    // A loop over the terms is far quicker to compile, but cannot index registers.
    auto const left = exchange.publish(a);
    auto const own = [&](int r, int k) { return left(row_number<M>(*a.context, r), k); };
    multiply_tile(c.own, own, right, K, 0, 0, rows, Fixed<N>{});
  }
  return c;
}

}  // namespace shoal::fused
