// Real scalars: `float`, `double`, or on the CPU a SIMD vector that holds one matrix per lane.
// Lanes disagree, so algorithms never branch on data: they `select`, and ask `any` to skip work.
#pragma once

#include <shoal/core/config.hpp>

namespace shoal::core {

/// What a scalar type is made of. `Base` is one lane, `Bits` the integer of the same width, and
/// `Index` holds a row number or a status for every lane.
template <class T>
struct Traits;

template <class Float, class Integer, int MantissaBits, int Bias>
struct FloatTraits {
  using Real = Float;
  using Base = Float;
  using Bits = Integer;
  using Index = int;
  static constexpr int lanes = 1;
  static constexpr int mantissa_bits = MantissaBits;
  static constexpr int bias = Bias;

  SHOAL_FN static Float from_integer(int i) { return static_cast<Float>(i); }
  SHOAL_FN static Float max(Float a, Float b) { return a > b ? a : b; }

#ifdef __CUDA_ARCH__
  SHOAL_FN static Float refine(Float x, Float r) { return r + r * (1 - x * r); }
  SHOAL_FN static Float reciprocal(Float x) {
    return refine(x, Traits<Float>::rough_reciprocal(x));
  }
#else
  SHOAL_FN static Float reciprocal(Float x) { return 1 / x; }
  SHOAL_FN static Float rough_reciprocal(Float x) { return 1 / x; }
  SHOAL_FN static Float rsqrt(Float x) { return 1 / Traits<Float>::sqrt(x); }
  SHOAL_FN static Float rough_rsqrt(Float x) { return rsqrt(x); }
#endif
};

// `reciprocal` and `rsqrt` are for normal numbers that are well within range. `rough_reciprocal`
// need only be good to half the precision, and `rough_rsqrt` to 14 bits. On the GPU they refine the
// hardware's estimate, without the slow paths of a general division.
template <>
struct Traits<float> : FloatTraits<float, int, 23, 127> {
#ifdef __CUDA_ARCH__
  SHOAL_FN static float rough_reciprocal(float x) {
    asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(x));
    return x;
  }
  SHOAL_FN static float rough_rsqrt(float x) {
    asm("rsqrt.approx.ftz.f32 %0, %0;" : "+f"(x));
    return x;
  }
  SHOAL_FN static float rsqrt(float x) {
    float const r = rough_rsqrt(x);
    return r + 0.5F * r * (1 - x * r * r);
  }
  SHOAL_FN static float abs(float x) { return ::fabsf(x); }
  SHOAL_FN static float sqrt(float x) { return ::sqrtf(x); }
#else
  SHOAL_FN static float abs(float x) { return __builtin_fabsf(x); }
  SHOAL_FN static float sqrt(float x) { return __builtin_sqrtf(x); }
#endif
};

template <>
struct Traits<double> : FloatTraits<double, long long, 52, 1023> {
#ifdef __CUDA_ARCH__
  SHOAL_FN static double rough_reciprocal(double x) {
    double r;
    asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(r) : "d"(x));
    return refine(x, r);
  }
  SHOAL_FN static double rough_rsqrt(double x) {
    asm("rsqrt.approx.ftz.f64 %0, %0;" : "+d"(x));
    return x;
  }
  SHOAL_FN static double rsqrt(double x) {
    double const r = rough_rsqrt(x);
    double const error = 1 - x * r * r;
    return r + r * error * (0.5 + 0.375 * error);
  }
  SHOAL_FN static double abs(double x) { return ::fabs(x); }
  SHOAL_FN static double sqrt(double x) { return ::sqrt(x); }
#else
  SHOAL_FN static double abs(double x) { return __builtin_fabs(x); }
  SHOAL_FN static double sqrt(double x) { return __builtin_sqrt(x); }
#endif
};

template <>
struct Traits<bool> {
  SHOAL_FN static bool any(bool mask) { return mask; }
};

template <>
struct Traits<int> {
  static constexpr int lanes = 1;
  SHOAL_FN static int lane(int index, int /*lane*/) { return index; }
};

template <class T>
using RealOf = typename Traits<T>::Real;
template <class T>
using IndexOf = typename Traits<T>::Index;

template <class T>
inline constexpr bool is_single = Traits<T>::mantissa_bits == 23;

/// The distance from 1 to the next number.
template <class T>
inline constexpr double epsilon = is_single<T> ? 0x1p-23 : 0x1p-52;

/// `value` in every lane.
template <class T>
SHOAL_FN T constant(double value) {
  return T{RealOf<T>{} + static_cast<typename Traits<T>::Base>(value)};
}

/// The index `i` in every lane of a T.
template <class T>
SHOAL_FN IndexOf<T> index(int i) {
  return IndexOf<T>{} + i;
}

template <class Mask, class T>
SHOAL_FN T select(Mask mask, T yes, T no) {
  return mask ? yes : no;
}

template <class Mask>
SHOAL_FN bool any(Mask mask) {
  return Traits<Mask>::any(mask);
}

template <class Real>
SHOAL_FN Real abs(Real x) {
  return Traits<Real>::abs(x);
}

/// The size by which pivots are chosen.
template <class Real>
SHOAL_FN Real magnitude(Real x) {
  return abs(x);
}

/// A real number whose exponent is that of x.
template <class Real>
SHOAL_FN Real largest_part(Real x) {
  return x;
}

template <class Real>
SHOAL_FN Real real(Real x) {
  return x;
}

template <class Real>
SHOAL_FN Real squared_modulus(Real x) {
  return x * x;
}

template <class Real>
SHOAL_FN Real conj(Real x) {
  return x;
}

template <class Real>
SHOAL_FN auto is_zero(Real x) {
  return x == 0;
}

/// c - a b, in as few roundings as the hardware allows.
template <class Real>
SHOAL_FN Real minus_product(Real c, Real a, Real b) {
  return c - a * b;
}

template <class Real>
SHOAL_FN Real plus_product(Real c, Real a, Real b) {
  return c + a * b;
}

template <class Real>
SHOAL_FN Real scaled(Real x, Real factor) {
  return x * factor;
}

template <class Real>
SHOAL_FN Real conj_if(bool /*wanted*/, Real x) {
  return x;
}

/// `sum`, unless x is infinite or NaN: then NaN.
template <class Real>
SHOAL_FN Real taint(Real sum, Real x) {
  return sum + x * 0;
}

}  // namespace shoal::core
