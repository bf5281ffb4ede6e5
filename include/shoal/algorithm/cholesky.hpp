// The Cholesky factorisation A = L Lᴴ, by whichever method suits the team and the storage.
#pragma once

#include <shoal/algorithm/triangle.hpp>
#include <shoal/core/panel.hpp>

namespace shoal::core {

/// Finishes a column at a time, and takes it out of those after it. `first` numbers the pivots,
/// and the first is in row `top`. It leaves rubbish above the diagonal.
template <class A, class T>
SHOAL_FN void cholesky_by_columns(A& a, int first, int top, Status<T>& status) {
  using Real = RealOf<T>;
  each(a.cols(), [&](int k) {
    auto const column = share_column(a, k);
    Real const pivot = real(column[top + k]);
    Real const root = Traits<T>::sqrt(pivot);
    Real const scale = Traits<T>::reciprocal(root);
    each(a.own_rows(), [&](int r) {
      int const end = (r + 1) * A::Team::size - top;  // no member's r-th row reaches further
      if (end <= k) return;
      T const entry = a(r, k) * scale;
      T const factor = entry * scale;
      a(r, k) = a.team().row(r) == top + k ? T{root} : entry;
      auto const updated = [&](int j) {
        return minus_product(a(r, j), factor, conj(column[top + j]));
      };
      if constexpr (A::in_registers) {
        each(k + 1, a.cols(), [&](int j) {
          if (j < end) a(r, j) = updated(j);
        });
      } else {
        each_moved(k + 1, least(end, a.cols()), updated, [&](int j, T value) { a(r, j) = value; });
      }
    });
    // This catches NaN too. Any earlier in the step, it stops NVRTC from unrolling the steps.
    status.fail_if(!(pivot > 0), first + k + 1);
  });
}

/// For a team and a matrix in memory: the later columns are loaded and stored once for each panel.
template <class A, class T>
SHOAL_FN void cholesky_by_panels(A& a, Status<T>& status) {
  Workspace const* const workspace = a.team().workspace;
  each_panel</*Unroll=*/false>(a.cols(), [&](int k, auto size) {
    auto panel = get_columns<decltype(size)::value>(a, k);
    cholesky_by_columns(panel, k, k, status);
    set_columns(a, k, panel);
    each_entry(panel, [&](int r, int j) {
      int const i = a.team().row(r);
      if (i < a.rows()) workspace->template panel_buffer<T>(j)[i] = conj(panel(r, j));
    });
    a.team().sync();
    auto const adjoint = [&](int j, int i) { return workspace->template panel_buffer<T>(j)[i]; };
    subtract_panel(a, panel, adjoint, k + size);
  });
}

/// For one thread and a matrix in memory: each tile takes out all the finished columns at once.
template <class A, class T>
SHOAL_OUTLINE void cholesky_by_tiles(A const& matrix, Status<T>& status) {
  A const a = matrix;  // so that the compiler need not fear that stores change it
  for (int k = 0; k < a.cols(); k += panel_size) {
    with_fixed<panel_size>(a.cols() - k, [&](auto size) {
      auto const reduced = [&](int first, auto rows) {
        auto tile = get_tile(a, first, k, rows, size);
        subtract_product(tile, a.block(first, 0, rows, k),
                         [&](int term, int j) { return conj(a(k + j, term)); });
        return tile;
      };
      auto corner = reduced(k, size);
      cholesky_by_columns(corner, k, 0, status);
      set_tile(a, k, k, corner);

      RealOf<T> scales[size];
      each(size, [&](int j) { scales[j] = Traits<T>::reciprocal(real(corner(j, j))); });
      auto const finish = [&](int first, auto rows) {
        auto tile = reduced(first, rows);
        each_entry(tile, [&](int i, int j) {
          each(size, [&](int earlier) {
            if (earlier < j) {
              tile(i, j) = minus_product(tile(i, j), tile(i, earlier), conj(a(k + j, k + earlier)));
            }
          });
          tile(i, j) = tile(i, j) * scales[j];
        });
        set_tile(a, first, k, tile);
      };
      if constexpr (size == panel_size) each_strip<tile_width<T>, 1>(a.rows(), finish, k + size);
    });
  }
}

/// Overwrites the lower triangle of `a`, which alone it reads, with L. As in LAPACK, the diagonal
/// is taken to be real. The whole team calls it; every member gets the status.
template <class A>
SHOAL_FN auto cholesky_in_place(A& a) {
  using T = typename A::Value;
  Status<T> status;
  keep_triangle<Triangle::lower>(a, [](T entry) { return T{real(entry)}; });
  status.require_finite(taint_of(a));
  if constexpr (wants_tiles<A>) {
    cholesky_by_tiles(a, status);
  } else if constexpr (wants_panels<A> && !A::in_registers) {
    cholesky_by_panels(a, status);
  } else {
    cholesky_by_columns(a, 0, 0, status);
  }
  return status;
}

/// Solves L Lᴴ x = b, where L is the lower triangle of `l`, whose upper one it overwrites.
/// The whole team calls it.
template <class A, class Order, class B, class X>
SHOAL_FN void cho_solve(A& l, Order const& order, B const& b, X const& x,
                        Status<typename A::Value>& status) {
  mirror_lower</*Conjugate=*/false>(l);
  auto const diagonal = diagonal_divisors(l, order);
  solve_in_blocks(l.team(), b, x, status, [&](auto& block) {
    substitute<Triangle::lower>(l, diagonal, order, block);
    conjugate(block);  // Lᴴ x = y is Lᵀ conj(x) = conj(y)
    substitute<Triangle::upper>(l, diagonal, order, block);
    conjugate(block);
  });
}

}  // namespace shoal::core
