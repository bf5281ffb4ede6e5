// Stable sorts of each row, with NaN last. Only neighbours are swapped, so ties keep their order.
#pragma once

#include <shoal/fused/matrix.hpp>
#include <shoal/fused/results.hpp>

namespace shoal::fused {

template <Kind Keys, Kind Values, int M, int N>
SHOAL_FN Several<Matrix<Keys, M, N>, Matrix<Values, M, N>> sort_by_key(Matrix<Keys, M, N> keys,
                                                                       Matrix<Values, M, N> values,
                                                                       bool descending = false) {
  auto const order_neighbours = [&](int r, int j) {
    RealEntry const x = own_entry<Kind::real>(keys, r, j - 1);
    RealEntry const y = own_entry<Kind::real>(keys, r, j);
    MaskEntry const is_wrong = (descending ? x < y : y < x) || (x != x && y == y);
    auto const swap = [&](auto& own) {
      auto const earlier = own(r, j - 1);
      own(r, j - 1) = core::select(is_wrong, own(r, j), earlier);
      own(r, j) = core::select(is_wrong, earlier, own(r, j));
    };
    swap(keys.own);
    swap(values.own);
  };
  each(keys.own.own_rows(), [&](int r) {
    each(N - 1, [&](int /*pass*/) {
      each(Fixed<1>{}, keys.own.cols(), [&](int j) { order_neighbours(r, j); });
    });
  });
  return {keys, values};
}

template <Kind K, int M, int N>
SHOAL_FN Matrix<K, M, N> sort(Matrix<K, M, N> const& a, bool descending = false) {
  return sort_by_key(a, a, descending).first;
}

template <Kind K, int M, int N>
SHOAL_FN Integer<M, N> argsort(Matrix<K, M, N> const& a, bool descending = false) {
  auto const column = [](int /*r*/, int j) { return core::index<RealEntry>(j); };
  return sort_by_key(a, generate_own<Kind::integer, M, N>(*a.context, column), descending).second;
}

}  // namespace shoal::fused
