// Square matrices of which one triangle matters, and the systems that they make.
#pragma once

#include <shoal/algorithm/substitution.hpp>
#include <shoal/core/status.hpp>
#include <shoal/core/view.hpp>

namespace shoal::core {

/// Zeroes the other triangle, whatever it held, and puts each diagonal entry through `diagonal`.
template <Triangle Part, class A, class OnDiagonal>
SHOAL_FN void keep_triangle(A& a, OnDiagonal const& diagonal) {
  using T = typename A::Value;
  each_entry(a, [&](int r, int j) {
    int const i = least(a.team().row(r), a.rows() - 1);  // spare rows repeat the last
    bool const is_outside = Part == Triangle::lower ? j > i : j < i;
    if constexpr (A::Team::solo) {
      if (i == j) a(r, j) = diagonal(a(r, j));
      if (is_outside) a(r, j) = T{};
    } else {
      // Inside a branch on i == j, the compiler would index by i, which registers cannot be.
      a(r, j) = select(i == j, T{diagonal(a(r, j))}, select(is_outside, T{}, a(r, j)));
    }
  });
}

template <Triangle Part, class A>
SHOAL_FN void keep_triangle(A& a) {
  keep_triangle<Part>(a, [](typename A::Value entry) { return entry; });
}

/// Column k of a square matrix from row k down, for every member to index by row. It stays valid
/// as `share_row`'s does.
template <class A>
SHOAL_FN auto share_column(A const& a, int k) {
  using T = typename A::Value;
  if constexpr (A::Team::solo) {
    Values<T, A::Rows::value> copy{};
    each(k, a.rows(), [&](int i) { copy.entries[i] = a(i, k); });
    return copy;
  } else {
    T* const buffer = a.team().workspace->template next_row_buffer<T>();
    each(a.own_rows(), [&](int r) {
      int const i = a.team().row(r);
      if ((r + 1) * A::Team::size > k && i < a.rows()) buffer[i] = a(r, k);
    });
    a.team().sync();
    return static_cast<T const*>(buffer);
  }
}

/// Fills the upper triangle with the transpose of the lower, or its conjugate. The whole team calls
/// it.
template <bool Conjugate = true, class A>
SHOAL_FN void mirror_lower(A& a) {
  auto const image = [](typename A::Value entry) { return Conjugate ? conj(entry) : entry; };
  each(a.cols(), [&](int k) {
    if constexpr (A::Team::solo) {
      each(k + 1, a.cols(), [&](int j) { a(k, j) = image(a(j, k)); });
    } else {
      auto const column = share_column(a, k);
      int const r = k / A::Team::size;
      bool const is_own = a.team().row(r) == k;
      each_moved(
          k + 1, a.cols(), [&](int j) { return select(is_own, image(column[j]), a(r, j)); },
          [&](int j, auto entry) { a(r, j) = entry; });
    }
  });
}

/// Makes `a` the Hermitian matrix that has its lower triangle. As in LAPACK, the diagonal is taken
/// to be real. The whole team calls it.
template <class A>
SHOAL_FN void make_hermitian(A& a) {
  using T = typename A::Value;
  if constexpr (is_complex<T>) {
    keep_triangle<Triangle::lower>(a, [](T entry) { return T{real(entry)}; });
  }
  mirror_lower(a);
}

/// Streams the columns of the view `b` through `solve(block)` to `x`, which may be the same.
template <class Team, class B, class X, class T, class Solve>
SHOAL_FN void solve_in_blocks(Team team, B const& b, X const& x, Status<T>& status,
                              Solve const& solve) {
  auto block = make_column_block(team, b);
  each_column_block(block, b, x, [&](auto const& from, auto const& to) {
    from.read(block);
    status.fail_if(taint_of(block) != 0, status_not_finite);
    solve(block);
    to.write(block);
  });
}

/// Solves T x = b, where T is a `Part` of `t` with its diagonal. The whole team calls it.
template <Triangle Part, class A, class Order, class B, class X>
SHOAL_FN void solve_triangular(A const& t, Order const& order, B const& b, X const& x,
                               Status<typename A::Value>& status) {
  auto const diagonal = diagonal_divisors(t, order);
  solve_in_blocks(t.team(), b, x, status,
                  [&](auto& block) { substitute<Part>(t, diagonal, order, block); });
}

}  // namespace shoal::core
