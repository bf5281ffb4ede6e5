// The logarithm and the exponential of a real scalar. Lanes have none in any library.
#pragma once

#include <shoal/core/divisor.hpp>
#include <shoal/core/extent.hpp>

namespace shoal::core {

inline constexpr double ln2 = 0.6931471805599453;

/// log(fraction * 2^exponent), for a fraction that is zero or in [1/2, √2]. It needs only a short
/// series: log m = 2 atanh z = 2 (z + z³/3 + ...), where z = (m - 1) / (m + 1).
template <class Real>
SHOAL_FN Real logarithm(Real fraction, IndexOf<Real> exponent) {
  constexpr Fixed<Traits<Real>::mantissa_bits / 10 + 1> pairs;  // z⁴ < 2⁻¹⁰ for m in [√½, √2]
  auto const low = fraction < constant<Real>(0.7071067811865476);
  Real const m = select(low, fraction * 2, fraction);
  Real const z = Divisor<Real>(m + 1)(m - 1);
  Real const z2 = z * z;
  Real even{};  // two chains of multiplications are quicker than one
  Real odd{};
  each_reversed(pairs, [&](int k) {
    even = even * (z2 * z2) + constant<Real>(2.0 / (4 * k + 1));
    odd = odd * (z2 * z2) + constant<Real>(2.0 / (4 * k + 3));
  });
  Real const twos = Traits<Real>::from_integer(select(low, exponent - 1, exponent));
  Real const minus_infinity = constant<Real>(bit_cast<float>(0xff800000U));
  return select(m == 0, minus_infinity, twos * constant<Real>(ln2) + z * (even + z2 * odd));
}

/// exp(x) = 2ᵏ exp(r), where r = x - k log 2 is small enough for a short Taylor series.
template <class Real>
SHOAL_FN Real exponential(Real x) {
  using Bits = typename Traits<Real>::Bits;
  Real const limit = constant<Real>(Traits<Real>::bias);  // well past overflow and underflow
  x = select(x > limit, limit, select(x > -limit, x, -limit));
  Real const rounder = constant<Real>(1.5 / epsilon<Real>);
  Real const sum = x * constant<Real>(1 / ln2) + rounder;
  Real const k = sum - rounder;
  constexpr double ln2_head = 0x1.62e4p-1;  // whose multiples are exact
  Real const r = x - k * constant<Real>(ln2_head) - k * constant<Real>(1.4286068203094173e-6);
  Real series = constant<Real>(1);
  each_reversed(Fixed<(is_single<Real> ? 7 : 13)>{},
                [&](int i) { series = series * (r * constant<Real>(1.0 / (i + 1))) + 1; });
  return times_power_of_two(
      series, static_cast<IndexOf<Real>>(bit_cast<Bits>(sum) - bit_cast<Bits>(rounder)));
}

}  // namespace shoal::core
