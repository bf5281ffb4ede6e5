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
  using Word = IndexOf<T>;

  Real scale;
  T fraction;
  IndexOf<T> exponent;

  SHOAL_FN explicit Split(T x) {
    constexpr int bias = Traits<T>::bias;
    // The word that has the exponent in it: on a GPU, half of a double.
    constexpr int dropped = 8 * (sizeof(Bits) - sizeof(Word));
    constexpr int shift = Traits<T>::mantissa_bits - dropped;
    Word const unit = index<T>(1) << shift;
    Word const highest = unit * (2 * bias - 2);  // whose scale is the least normal number
    Word field =
        static_cast<Word>(bit_cast<Bits>(largest_part(x)) >> dropped) & (unit * (2 * bias + 1));
    field = select(field < highest, field, highest);
    scale = bit_cast<Real>(static_cast<Bits>(highest + unit - field) << dropped);
    fraction = x * scale;
    exponent = (field >> shift) - (bias - 1);
  }

  /// 1 / scale, which is exact.
  SHOAL_FN Real unscale() const {
    return bit_cast<Real>(bit_cast<Bits>(constant<Real>(1)) - bit_cast<Bits>(scale) +
                          bit_cast<Bits>(constant<Real>(1)));
  }
};

/// x * 2^exponent, for |x| near 1 and any exponent.
template <class T>
SHOAL_FN T times_power_of_two(T x, IndexOf<T> exponent) {
  using Index = IndexOf<T>;
  constexpr int bias = Traits<T>::bias;
  auto const power = [](Index e) {
    return bit_cast<RealOf<T>>(static_cast<typename Traits<T>::Bits>(e + bias)
                               << Traits<T>::mantissa_bits);
  };
  Index const limit = index<T>(2 * (bias - 1));
  exponent = select(exponent > limit, limit, select(exponent < -limit, -limit, exponent));
  Index const half = exponent >> 1;
  return x * power(half) * power(exponent - half);
}

}  // namespace shoal::core
