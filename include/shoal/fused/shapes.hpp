// Functions that only move entries: transposes, parts, and matrices side by side.
#pragma once

#include <shoal/fused/exchange.hpp>

namespace shoal::fused {

template <Kind K, int M, int N>
SHOAL_FN Matrix<K, N, M> transpose(Matrix<K, M, N> const& a) {
  return gather<N, M>(a, [](auto const& whole, int i, int j) { return whole(j, i); });
}

/// The M x N entries from (first_row, first_col) on, which must all lie within `a`.
template <int M, int N, Kind K, int Rows, int Cols>
SHOAL_FN Matrix<K, M, N> block(Matrix<K, Rows, Cols> const& a, int first_row, int first_col,
                               int row_step, int col_step) {
  static_assert(M <= Rows && N <= Cols, "a block cannot be larger than its matrix");
  return gather<M, N>(a, [&](auto const& whole, int i, int j) {
    return whole(first_row + i * row_step, first_col + j * col_step);
  });
}

/// The same entries, in row-major order.
template <int M, int N, Kind K, int Rows, int Cols>
SHOAL_FN Matrix<K, M, N> reshape(Matrix<K, Rows, Cols> const& a) {
  static_assert(M * N == Rows * Cols, "reshape cannot change the number of entries");
  return gather<M, N>(a, [](auto const& whole, int i, int j) {
    return whole((i * N + j) / Cols, (i * N + j) % Cols);
  });
}

/// The entries that `places` names, by their numbers in row-major order.
template <Kind K, int Rows, int Cols, int M, int N>
SHOAL_FN Matrix<K, M, N> take(Matrix<K, Rows, Cols> const& a, int const (&places)[M][N]) {
  return gather<M, N>(a, [&](auto const& whole, int i, int j) {
    return whole(places[i][j] / Cols, places[i][j] % Cols);
  });
}

/// Repeats a row, a column or a number.
template <int M, int N, Kind K, int Rows, int Cols>
SHOAL_FN Matrix<K, M, N> broadcast_to(Matrix<K, Rows, Cols> const& a) {
  static_assert((Rows == 1 || Rows == M) && (Cols == 1 || Cols == N), "it does not broadcast so");
  return generate_own<K, M, N>(*a.context, [&](int r, int j) { return own_entry<K>(a, r, j); });
}

template <Kind K, int M, int N>
SHOAL_FN Matrix<K, core::least(M, N), 1> diagonal(Matrix<K, M, N> const& a) {
  return gather<core::least(M, N), 1>(
      a, [](auto const& whole, int i, int /*j*/) { return whole(i, i); });
}

/// The matrix that has `v` on its diagonal.
template <Kind K, int N>
SHOAL_FN Matrix<K, N, N> diag(Matrix<K, N, 1> const& v) {
  return generate_own<K, N, N>(*v.context, [&](int r, int j) {
    return core::select(row_number<N>(*v.context, r) == j, v.own(r, 0), Entry<K>{});
  });
}

template <Kind... Ks, int M, int... Ns>
SHOAL_FN auto hstack(Matrix<Ks, M, Ns> const&... parts) {
  constexpr Kind kind = most(Ks...);
  Matrix<kind, M, (Ns + ...)> all(context_of(parts...));
  int first = 0;
  auto const append = [&](auto const& part) {
    core::each_entry(part.own,
                     [&](int r, int j) { all.own(r, first + j) = own_entry<kind>(part, r, j); });
    first += part.own.cols();
  };
  (append(parts), ...);
  return all;
}

template <Kind... Ks, int... Ms, int N>
SHOAL_FN auto vstack(Matrix<Ks, Ms, N> const&... parts) {
  constexpr Kind kind = most(Ks...);
  Matrix<kind, (Ms + ...), N> all(context_of(parts...));
  Exchange exchange(*all.context);
  auto const place = exchange.place_for(all);
  all.context->team.sync();  // the workspace may still be being read
  int first = 0;
  auto const append = [&](auto const& part) {
    core::each_entry(part.own, [&](int r, int j) {
      int const i = all.context->team.row(r);
      if (i < part.own.rows()) place(first + i, j) = own_entry<kind>(part, r, j);
    });
    first += part.own.rows();
  };
  (append(parts), ...);
  exchange.collect(place, all);
  return all;
}

}  // namespace shoal::fused
