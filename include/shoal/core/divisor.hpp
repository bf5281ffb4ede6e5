// Division of many numbers by one, at the cost of a few multiplications each.
#pragma once

#include <shoal/core/exponent.hpp>

namespace shoal::core {

/// Divides by any finite number, subnormal or huge, overflowing only if the quotient does.
/// Division by zero gives zero, so that elimination can pass over an empty column.
template <class T>
class Divisor {
 public:
  Divisor() = default;

  SHOAL_FN explicit Divisor(T d) {
    Split<T> const split(d);
    scale_ = split.scale;
    fraction_ = split.fraction;
    if constexpr (is_complex<T>) {
      reciprocal_ = conj(fraction_) * Traits<T>::reciprocal(squared_modulus(fraction_));
    } else {
      reciprocal_ = Traits<T>::reciprocal(fraction_);
    }
    reciprocal_ = select(is_zero(d), T{}, reciprocal_);
  }

  SHOAL_FN T operator()(T x) const {
    T const scaled = x * scale_;
    T const quotient = scaled * reciprocal_;
    if constexpr (is_complex<T>) {
      return quotient;
    } else {
      // The correction makes d / d exactly 1, so a repeated row is always found to be singular.
      return quotient + minus_product(scaled, quotient, fraction_) * reciprocal_;
    }
  }

  /// 1 / d, which overflows for the smallest subnormal d.
  SHOAL_FN T reciprocal() const { return reciprocal_ * scale_; }

 private:
  RealOf<T> scale_;
  T fraction_;
  T reciprocal_;
};

}  // namespace shoal::core
