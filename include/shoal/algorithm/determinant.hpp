// The determinant, as the product of LU's pivots.
#pragma once

#include <shoal/algorithm/elementary.hpp>
#include <shoal/algorithm/lu.hpp>

namespace shoal::core {

/// A product kept as fraction * 2^exponent, so that no partial product overflows or underflows.
template <class T>
class ScaledProduct {
  using Real = RealOf<T>;

 public:
  /// Call `normalise` after every fourth factor, and after the last.
  SHOAL_FN void multiply(T factor) {
    Split<T> const parts(factor);
    fraction_ = fraction_ * parts.fraction;
    exponent_ += parts.exponent;
  }

  SHOAL_FN void normalise() {
    Split<T> const parts(fraction_);
    fraction_ = parts.fraction;
    exponent_ += parts.exponent;
  }

  template <class Mask>
  SHOAL_FN void negate_if(Mask mask) {
    fraction_ = select(mask, -fraction_, fraction_);
  }

  /// Adding zero turns -0 into 0.
  SHOAL_FN T value() const { return times_power_of_two(fraction_, exponent_) + T{}; }

  /// value / |value|, or zero.
  SHOAL_FN T sign() const {
    if constexpr (is_complex<T>) {
      Divisor<Real> const by_modulus(modulus());
      return T(by_modulus(fraction_.re), by_modulus(fraction_.im)) + T{};
    } else {
      return select(fraction_ == 0, T{}, select(fraction_ < 0, constant<T>(-1), constant<T>(1)));
    }
  }

  SHOAL_FN Real log_modulus() const { return logarithm(modulus(), exponent_); }

 private:
  SHOAL_FN Real modulus() const {
    if constexpr (is_complex<T>) {
      return Traits<T>::sqrt(squared_modulus(fraction_));
    } else {
      return abs(fraction_);
    }
  }

  T fraction_ = constant<T>(1);
  IndexOf<T> exponent_{};
};

/// The determinant of `a`, which it destroys. A singular matrix is no failure.
/// The whole team calls it; every member gets the result.
template <class A>
SHOAL_FN auto determinant(A& a, Status<typename A::Value>& status) {
  ScaledProduct<typename A::Value> product;
  auto order = make_row_order(a);
  lu_in_place(a, order, [&](int k, auto pivot, auto swapped) {
    status.require_finite(pivot);
    product.multiply(pivot);
    product.negate_if(swapped);
    if (k % 4 == 3 || k == a.cols() - 1) product.normalise();
  });
  return product;
}

}  // namespace shoal::core
