// The orthogonal polar factor of a well-conditioned real 3 x 3 matrix, such as a deformation
// gradient, for a fraction of the work of an SVD.
#pragma once

#include <shoal/core/exponent.hpp>
#include <shoal/core/storage.hpp>

namespace shoal::core {

/// Newton's step averages X and X⁻ᵀ, here scaled to one norm. So cofactors serve for the inverse,
/// and they are accurate enough while the condition number is under 50, which also bounds the
/// steps.
///
/// Overwrites `x`, which one thread holds, with the factor. Returns the determinant's sign where
/// that is valid, and zero where `x` was too near singular, or not finite.
template <class A>
SHOAL_FN auto polar_by_newton(A& x) {
  using Real = typename A::Value;
  auto const cofactor = [&](int i, int j) {
    return x((i + 1) % 3, (j + 1) % 3) * x((i + 2) % 3, (j + 2) % 3) -
           x((i + 1) % 3, (j + 2) % 3) * x((i + 2) % 3, (j + 1) % 3);
  };
  auto const squared_norm = [](A const& a) {
    Real sum{};
    each_entry(a, [&](int i, int j) { sum += a(i, j) * a(i, j); });
    return sum;
  };
  auto const scale_by = [&](Real factor) {
    each_entry(x, [&](int i, int j) { x(i, j) *= factor; });
  };

  Real largest{};
  each_entry(x, [&](int i, int j) { largest = Traits<Real>::max(abs(x(i, j)), largest); });
  scale_by(Split<Real>(largest).scale);
  Real const size = squared_norm(x);
  Real const det = x(0, 0) * cofactor(0, 0) + x(0, 1) * cofactor(0, 1) + x(0, 2) * cofactor(0, 2);
  Real const sign = select(det < 0, constant<Real>(-1), constant<Real>(1));

  each(Fixed<(is_single<Real> ? 5 : 6)>{}, [&](int /*step*/) {
    A cofactors = x;
    each_entry(x, [&](int i, int j) { cofactors(i, j) = cofactor(i, j); });
    Real const own = squared_norm(x);
    Real const weight = sign * own * Traits<Real>::rsqrt(own * squared_norm(cofactors));
    each_entry(x, [&](int i, int j) { x(i, j) += weight * cofactors(i, j); });
  });
  scale_by(Traits<Real>::rsqrt(squared_norm(x) * constant<Real>(1.0 / 3)));
  return select(det * det > constant<Real>(0x1p-14) * size * size * size, sign, Real{});
}

}  // namespace shoal::core
