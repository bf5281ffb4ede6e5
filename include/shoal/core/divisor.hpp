// Division of many numbers by one. Any finite divisor will do, subnormal or huge, and nothing
// overflows unless the quotient does. Zero divided by zero is zero, so that elimination can pass
// over an empty column.
#pragma once

#include <shoal/core/exponent.hpp>

namespace shoal::core {

/// Scales the divisor to lie near 1, and multiplies by the reciprocal of that.
template <class T>
class ScaledDivisor {
 public:
  ScaledDivisor() = default;

  SHOAL_FN explicit ScaledDivisor(T d) {
    // This is lost in rounding unless d is zero, and costs nothing beside a multiplication.
    constexpr double tiny = is_single<T> ? 0x1p-100 : 0x1p-200;
    scale_ = Split<T>(d).scale;
    if constexpr (is_complex<T>) {
      fraction_ = d * scale_;
      reciprocal_ = conj(fraction_) *
                    Traits<T>::reciprocal(squared_modulus(fraction_) + constant<RealOf<T>>(tiny));
      fraction_.re =
          select(is_zero(d), constant<RealOf<T>>(1), fraction_.re);  // so that 0 / 0 is 0
    } else {
      fraction_ = d * scale_ + constant<T>(tiny);
      reciprocal_ = Traits<T>::rough_reciprocal(fraction_);
    }
  }

  /// d / d is exactly 1, so that a repeated row is always found to be singular.
  SHOAL_FN T operator()(T x) const {
    T const scaled = x * scale_;
    T const quotient = scaled * reciprocal_;
    if constexpr (is_complex<T>) {
      return select(scaled.re == fraction_.re && scaled.im == fraction_.im, constant<T>(1),
                    quotient);
    } else {
      return quotient + minus_product(scaled, quotient, fraction_) * reciprocal_;
    }
  }

  /// 1 / d, which overflows for the smallest subnormal d.
  SHOAL_FN T reciprocal() const {
    if constexpr (is_complex<T>) {
      return reciprocal_ * scale_;
    } else {
      return Traits<T>::reciprocal(fraction_) * scale_;
    }
  }

 private:
  RealOf<T> scale_;
  T fraction_;
  T reciprocal_;
};

/// A CPU's divider answers sooner than that, though it gets through fewer divisions.
template <class Real>
class HardwareDivisor {
 public:
  HardwareDivisor() = default;
  SHOAL_FN explicit HardwareDivisor(Real d) : d_(select(d == 0, constant<Real>(1), d)) {}

  SHOAL_FN Real operator()(Real x) const { return x / d_; }
  SHOAL_FN Real reciprocal() const { return 1 / d_; }

 private:
  Real d_;
};

/// `Few` says that latency matters more than throughput, as it does for a matrix in registers.
template <class T, bool Few = true>
using Divisor = Either<on_gpu || is_complex<T> || !Few, ScaledDivisor<T>, HardwareDivisor<T>>;

}  // namespace shoal::core
