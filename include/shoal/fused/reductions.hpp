// Sums and their kin, of a whole matrix or, given `by_row`, of each row; and what is made of them.
#pragma once

#include <shoal/fused/functions.hpp>
#include <shoal/fused/shapes.hpp>

namespace shoal::fused {

struct ByRow {};
inline constexpr ByRow by_row;

template <Kind To, class Function, Kind K, int M, int N>
SHOAL_FN Matrix<To, M, 1> fold(Function const& function, Matrix<K, M, N> const& a, ByRow /*tag*/) {
  return generate_own<To, M, 1>(*a.context, [&](int r, int /*j*/) {
    Entry<To> result = own_entry<To>(a, r, 0);
    each(Fixed<1>{}, a.own.cols(),
         [&](int j) { result = function(result, own_entry<To>(a, r, j)); });
    return result;
  });
}

template <Kind To, class Function, Kind K, int M, int N>
SHOAL_FN Matrix<To, 1, 1> fold(Function const& function, Matrix<K, M, N> const& a) {
  auto const rows = fold<To>(function, a, ByRow{});
  return gather<1, 1>(rows, [&](auto const& whole, int /*i*/, int /*j*/) {
    Entry<To> result = whole(0, 0);
    each(Fixed<1>{}, rows.own.rows(), [&](int i) { result = function(result, whole(i, 0)); });
    return result;
  });
}

template <class A, class... Along>
SHOAL_FN auto sum(A const& a, Along... along) {
  return fold<floating<A>>([](auto x, auto y) { return x + y; }, a, along...);
}

template <class A, class... Along>
SHOAL_FN auto prod(A const& a, Along... along) {
  return fold<floating<A>>([](auto x, auto y) { return x * y; }, a, along...);
}

template <class A, class... Along>
SHOAL_FN auto amin(A const& a, Along... along) {
  return fold<Kind::real>([](auto x, auto y) { return lesser(x, y); }, a, along...);
}

template <class A, class... Along>
SHOAL_FN auto amax(A const& a, Along... along) {
  return fold<Kind::real>([](auto x, auto y) { return greater(x, y); }, a, along...);
}

template <class A, class... Along>
SHOAL_FN auto any(A const& a, Along... along) {
  return fold<Kind::mask>([](auto x, auto y) { return x || y; }, a, along...);
}

template <class A, class... Along>
SHOAL_FN auto all(A const& a, Along... along) {
  return fold<Kind::mask>([](auto x, auto y) { return x && y; }, a, along...);
}

/// The Frobenius norm, which for a vector is its length. It overflows only if the result does.
template <class A, class... Along>
SHOAL_FN auto norm(A const& a, Along... along) {
  auto const parts =
      map<Kind::real, floating<A>>([](auto x) { return core::abs(core::largest_part(x)); }, a);
  auto const scale =
      map<Kind::real, Kind::real>([](auto x) { return scale_for(x); }, amax(parts, along...));
  auto const scaled = multiply(a, scale);
  return sqrt(sum(real(multiply(conj(scaled), scaled)), along...)) / scale;
}

template <class A>
SHOAL_FN auto trace(A const& a) {
  return sum(diagonal(a));
}

/// The conjugate transpose.
template <class A>
SHOAL_FN auto adjoint(A const& a) {
  return transpose(conj(a));
}

/// Conjugates `u`.
template <Kind Left, Kind Right, int N>
SHOAL_FN auto dot(Matrix<Left, N, 1> const& u, Matrix<Right, N, 1> const& v) {
  return sum(multiply(conj(u), v));
}

template <Kind Left, Kind Right>
SHOAL_FN auto cross(Matrix<Left, 3, 1> const& u, Matrix<Right, 3, 1> const& v) {
  auto const turned = [](auto const& w, int by) {
    return gather<3, 1>(w, [&](auto const& whole, int i, int j) { return whole((i + by) % 3, j); });
  };
  return multiply(turned(u, 1), turned(v, 2)) - multiply(turned(u, 2), turned(v, 1));
}

}  // namespace shoal::fused
