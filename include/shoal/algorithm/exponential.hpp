// The exponential of a matrix, by scaling, a Taylor polynomial and squaring. It needs nothing but
// products. The whole team calls it.
#pragma once

#include <shoal/algorithm/scaling.hpp>
#include <shoal/algorithm/tiles.hpp>

namespace shoal::core {

/// c -= a b, where all three are square.
template <class A>
SHOAL_FN void subtract_square_product(A& result, A const& a, A const& b) {
  compiled_once(result, [&](A& c) {
    if constexpr (wants_tiles<A>) {
      each_strip<panel_size, 1>(c.rows(), [&](int i, auto rows) {
        each_strip<tile_width<typename A::Value>, 1>(c.cols(), [&](int j, auto cols) {
          auto tile = get_tile(c, i, j, rows, cols);
          subtract_product(tile, a.block(i, 0, rows, a.cols()), b.block(0, j, b.rows(), cols));
          set_tile(c, i, j, tile);
        });
      });
    } else {
      each(a.cols(), [&](int k) {
        auto const row = share_row(b, Natural{}, k);
        each(c.own_rows(), [&](int r) { subtract_row(c, r, a(r, k), row); });
      });
    }
  });
}

/// An exponent e for which every row of `a` has a 1-norm below 2^e.
template <class A>
SHOAL_FN auto exponent_of_norm(A const& a) {
  using Real = RealOf<typename A::Value>;
  Real largest{};
  each(a.own_rows(), [&](int r) {
    Real sum{};
    each(a.cols(), [&](int j) { sum += magnitude(a(r, j)); });
    largest = cover(largest, sum);
  });
  return Split<Real>(largest_in(a.team(), largest)).exponent;
}

/// Returns exp(a), and destroys `a`. It holds three more matrices.
template <class A, class T>
SHOAL_FN A exponential(A& a, Status<T>& status) {
  using Real = RealOf<T>;
  using Index = IndexOf<T>;
  constexpr int degree = is_single<T> ? 11 : 19;  // enough where |Aᵏ| <= 1 for all greater k
  auto const make = [&] { return make_matrix<T>(a.team(), a.rows(), a.cols()); };
  auto const minus_square = [](A& c, A const& x) {
    each_entry(c, [&](int r, int j) { c(r, j) = T{}; });
    subtract_square_product(c, x, x);
  };
  auto const halved = [](Index times) { return times_power_of_two(constant<Real>(1), -times); };
  auto const at_least_zero = [](Index i) { return select(i > 0, i, Index{}); };

  clear_spare_rows(a);
  auto const is_finite = taint_of(a) == 0;
  status.fail_if(!is_finite, status_not_finite);
  Index const to_fit = at_least_zero(Split<Real>(largest_entry(a)).exponent - Traits<T>::bias / 3);
  scale(a, halved(to_fit));
  A square = make();  // its negative
  minus_square(square, a);

  // |Aᵏ| <= |A| |A²|^((k-1)/2). Going by |A| alone would halve a far from normal matrix too often,
  // and each halving costs a bit.
  constexpr int log_k = is_single<T> ? 3 : 4;
  Index const bound = ((1 << log_k) - 1) * exponent_of_norm(square) + 2 * exponent_of_norm(a);
  Index const halvings = at_least_zero((bound + (2 << log_k) - 1) >> (log_k + 1));
  scale(a, halved(halvings));
  scale(square, halved(2 * halvings));

  // Horner's rule in A², with terms (I + A / k) / (k-1)! for odd k.
  A sum = make();
  A next = make();
  each_entry(sum, [&](int r, int j) { sum(r, j) = T{}; });
  each(0, (degree + 1) / 2, [&](int step) {
    int const k = degree - 2 * step;
    Real const of_a = constant<Real>(1.0 / k);
    Real const of_sum = constant<Real>(k > 1 ? 1.0 / ((k - 1) * (k - 2)) : 1);
    set_identity(next);
    each_entry(next, [&](int r, int j) { next(r, j) = next(r, j) + a(r, j) * of_a; });
    if (step > 0) subtract_square_product(next, square, sum);
    each_entry(sum, [&](int r, int j) { sum(r, j) = next(r, j) * of_sum; });
  });

  for (Index left = select(is_finite, to_fit + halvings, Index{}); a.team().sync_any(any(left > 0));
       left -= 1) {
    minus_square(next, sum);
    each_entry(sum,
               [&](int r, int j) { sum(r, j) = select(left > 0, T{} - next(r, j), sum(r, j)); });
  }
  return sum;
}

}  // namespace shoal::core
