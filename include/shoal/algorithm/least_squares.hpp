// Least squares of least norm, and the pseudoinverse, from the SVD. The whole team calls every
// function here.
#pragma once

#include <shoal/algorithm/svd.hpp>

namespace shoal::core {

/// The fraction of the largest singular value up to which others count as zero.
template <class T>
SHOAL_FN double default_cutoff(int rows, int cols) {
  return epsilon<T> * (is_single<T> ? 4.0 * least(rows, cols) : greatest(rows, cols));
}

/// Weights the band with the reciprocals of the values above the cutoff, and returns their number.
template <class AnyBand>
SHOAL_FN auto invert_values(AnyBand& band, double cutoff) {
  using Real = typename AnyBand::Real;
  Real const threshold = band.largest() * constant<Real>(cutoff);
  IndexOf<Real> rank{};
  band.each_row(0, band.rows(),
                [&](int k) { rank = select(band[k].diagonal > threshold, rank + 1, rank); });
  set_weights(band,
              [&](int /*k*/, Real value) { return select(value > threshold, 1 / value, Real{}); });
  return rank;
}

/// Streams the view `b` to the solutions `x`, given the weights of `invert_values`. If A is tall,
/// it writes the squared length of each column of b - A x to `residuals`.
template <class Svd, class B, class X, class Residuals, class T>
SHOAL_FN void solve_least_squares(Svd& svd, B const& b, X const& x, Residuals const& residuals,
                                  Status<T>& status) {
  using Real = RealOf<T>;
  auto const team = svd.u.team();
  auto given = make_column_block(team, b);
  auto found = make_column_block(team, x);
  auto missed = make_matrix<Real>(team, Fixed<1>{}, given.cols());
  Real const unscale = times_power_of_two(constant<Real>(1), -svd.exponent);
  auto const divide = [&](int k, int j, T part) {
    Real const weight = svd.band[k].off;
    missed(0, j) = missed(0, j) + select(weight == 0, squared_modulus(part), Real{});
    return select(weight == 0, T{}, part * unscale * weight);
  };

  int first = 0;  // NOLINT(misc-const-correctness): it is, for a square
  each_column_block(given, b, x, [&](auto const& from, auto const& to) {
    from.read(given);
    status.fail_if(taint_of(given) != 0, status_not_finite);
    each(given.cols(), [&](int j) { missed(0, j) = Real{}; });
    if (svd.is_wide()) {
      // Aᵀ was factored, so conj(x) = Q U S⁺ Vᴴ conj(b).
      conjugate(given);
      transform(found, svd.u, divide, svd.v, given);
      svd.q.apply(found);
      conjugate(found);
    } else {
      if (!svd.is_square()) svd.q.apply_adjoint(given);
      transform(found, svd.v, divide, svd.u, given);
    }
    to.write(found);

    if constexpr (!is_always_square<decltype(svd.make_upright())>) {
      if (svd.is_wide() || svd.is_square()) return;
      int const n = svd.u.cols();
      each(given.cols(), [&](int j) {
        missed(0, j) += sum_down<Real>(given, n / decltype(team)::size, [&](Real sum, int r) {
          bool const is_beyond = n <= team.row(r) && team.row(r) < given.rows();
          return sum + select(is_beyond, squared_modulus(given(r, j)), Real{});
        });
      });
      residuals.transposed().columns(first, given.cols()).write(missed);
      first += given.cols();
    }
  });
}

}  // namespace shoal::core
