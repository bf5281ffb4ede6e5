// Functions of each entry, with the names that C gives them.
#pragma once

#include <shoal/fused/arithmetic.hpp>

namespace shoal::fused {

// Calls the function on the pack `x`.
#ifdef __CUDACC__
#define SHOAL_FROM_LIBM(name) ::name(x...)
#else
#define SHOAL_FROM_LIBM(name) \
  static_cast<Float>(sizeof(Float) == 4 ? __builtin_##name##f(x...) : __builtin_##name(x...))
#endif

#define SHOAL_OF_REALS(name)                                                                 \
  template <class... Operands, Require<floating<Operands...> == Kind::real> = 0>             \
  SHOAL_FN auto name(Operands const&... operands) {                                          \
    auto const of_numbers = [](auto... x) { return SHOAL_FROM_LIBM(name); };                 \
    return map<Kind::real, Kind::real>([&](auto... x) { return by_lane(of_numbers, x...); }, \
                                       operands...);                                         \
  }
// clang-format off
SHOAL_OF_REALS(exp)   SHOAL_OF_REALS(exp2)  SHOAL_OF_REALS(expm1) SHOAL_OF_REALS(pow)
SHOAL_OF_REALS(log)   SHOAL_OF_REALS(log2)  SHOAL_OF_REALS(log10) SHOAL_OF_REALS(log1p)
SHOAL_OF_REALS(sin)   SHOAL_OF_REALS(cos)   SHOAL_OF_REALS(tan)   SHOAL_OF_REALS(hypot)
SHOAL_OF_REALS(asin)  SHOAL_OF_REALS(acos)  SHOAL_OF_REALS(atan)  SHOAL_OF_REALS(atan2)
SHOAL_OF_REALS(sinh)  SHOAL_OF_REALS(cosh)  SHOAL_OF_REALS(tanh)  SHOAL_OF_REALS(cbrt)
SHOAL_OF_REALS(asinh) SHOAL_OF_REALS(acosh) SHOAL_OF_REALS(atanh) SHOAL_OF_REALS(copysign)
SHOAL_OF_REALS(floor) SHOAL_OF_REALS(ceil)  SHOAL_OF_REALS(trunc) SHOAL_OF_REALS(rint)
SHOAL_OF_REALS(fmod)
// clang-format on
#undef SHOAL_OF_REALS
#undef SHOAL_FROM_LIBM

    /// Rounds towards zero.
    template <class A>
    SHOAL_FN auto integer(A const& a) {
  auto const truncated = [](Float x) { return static_cast<int>(x); };
  return map<Kind::integer, Kind::real>([&](auto x) { return by_lane<IntegerEntry>(truncated, x); },
                                        a);
}

template <class A>
SHOAL_FN auto real(A const& a) {
  return map<Kind::real, floating<A>>([](auto x) { return core::real(x); }, a);
}

template <class A>
SHOAL_FN auto imag(A const& a) {
  return map<Kind::real, Kind::complex>([](auto z) { return z.im; }, a);
}

template <class Re, class Im = double>
SHOAL_FN auto complex(Re const& re, Im const& im = 0) {
  return map<Kind::complex, Kind::real>([](auto x, auto y) { return ComplexEntry(x, y); }, re, im);
}

template <class A>
SHOAL_FN auto conj(A const& a) {
  return map<floating<A>, floating<A>>([](auto x) { return core::conj(x); }, a);
}

template <class A>
SHOAL_FN auto abs(A const& a) {
  return map<Kind::real, floating<A>>([](auto x) { return modulus(x); }, a);
}

template <class A>
SHOAL_FN auto arg(A const& a) {
  return atan2(imag(a), real(a));
}

template <class A>
SHOAL_FN auto isnan(A const& a) {
  return a != a;  // NOLINT(misc-redundant-expression)
}

template <class A>
SHOAL_FN auto isinf(A const& a) {
  return abs(real(a)) == infinity() || abs(imag(a)) == infinity();
}

template <class A>
SHOAL_FN auto isfinite(A const& a) {
  return a * 0 == 0;
}

/// a / |a|, or zero.
template <class A>
SHOAL_FN auto sign(A const& a) {
  if constexpr (floating<A> == Kind::complex) {
    return select(a == 0, 0, a / abs(a));
  } else {
    return select(a > 0, 1, select(a < 0, -1, abs(a)));
  }
}

template <class A, class B>
SHOAL_FN auto minimum(A const& a, B const& b) {
  return map<Kind::real, Kind::real>([](auto x, auto y) { return lesser(x, y); }, a, b);
}

template <class A, class B>
SHOAL_FN auto maximum(A const& a, B const& b) {
  return map<Kind::real, Kind::real>([](auto x, auto y) { return greater(x, y); }, a, b);
}

/// What Python's % gives: the remainder that has the sign of `b`.
template <class A, class B>
SHOAL_FN auto mod(A const& a, B const& b) {
  auto const rest = fmod(a, b);
  return select(multiply(sign(rest), b) < 0, rest + b, rest);
}

template <class A, class B>
SHOAL_FN auto floor_divide(A const& a, B const& b) {
  auto const rest = mod(a, b);
  return select(isnan(rest), a / b + a * 0, rint((a - rest) / b));  // x // 0 is infinite
}

template <class A>
SHOAL_FN auto sqrt(A const& a) {
  if constexpr (floating<A> == Kind::complex) {
    auto const larger = sqrt(abs(a) * 0.5 + abs(real(a)) * 0.5);
    auto const smaller = select(larger == 0, imag(a), imag(a) / (larger * 2));
    return select(real(a) < 0, complex(abs(smaller), copysign(larger, imag(a))),
                  complex(larger, smaller));
  } else {
    return map<Kind::real, Kind::real>([](auto x) { return square_root(x); }, a);
  }
}

template <int M, int N>
SHOAL_FN Complex<M, N> exp(Complex<M, N> const& z) {
  return multiply(exp(real(z)), complex(cos(imag(z)), sin(imag(z))));
}

template <int M, int N>
SHOAL_FN Complex<M, N> log(Complex<M, N> const& z) {
  return complex(log(abs(z)), arg(z));
}

}  // namespace shoal::fused
