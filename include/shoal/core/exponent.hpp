// Exact scaling by powers of two, which keeps intermediate results in range.
#pragma once

#include <shoal/core/complex.hpp>

namespace shoal::core {

/// x = fraction * 2^exponent, and fraction = x * scale. The fraction's larger part lies in
/// [1/2, 1), except that it is up to 4 for the very largest x, and less for a subnormal one.
template <class T>
struct Split {
  using Real = RealOf<T>;
  using Bits = typename Traits<T>::Bits;

  Real scale;
  T fraction;
  Bits exponent;

  SHOAL_FN explicit Split(T x) {
    constexpr int shift = Traits<T>::mantissa_bits;
    constexpr int bias = Traits<T>::bias;
    Bits const unit = (Bits{} + 1) << shift;
    Bits const highest = unit * (2 * bias - 2);  // whose scale is the least normal number
    Bits field = bit_cast<Bits>(largest_part(x)) & (unit * (2 * bias + 1));
    field = select(field < highest, field, highest);
    scale = bit_cast<Real>(highest + unit - field);
    fraction = x * scale;
    exponent = (field >> shift) - (bias - 1);
  }
};

/// x * 2^exponent, for |x| near 1 and any exponent.
template <class T>
SHOAL_FN T times_power_of_two(T x, typename Traits<T>::Bits exponent) {
  using Bits = typename Traits<T>::Bits;
  constexpr int bias = Traits<T>::bias;
  auto const power = [](Bits e) {
    return bit_cast<RealOf<T>>((e + bias) << Traits<T>::mantissa_bits);
  };
  Bits const limit = Bits{} + 2 * (bias - 1);
  exponent = select(exponent > limit, limit, select(exponent < -limit, -limit, exponent));
  Bits const half = exponent >> 1;
  return x * power(half) * power(exponent - half);
}

}  // namespace shoal::core
