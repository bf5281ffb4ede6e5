// Operators. All but `*` work entry by entry, and broadcast as NumPy does.
#pragma once

#include <shoal/fused/product.hpp>

namespace shoal::fused {

template <class A, class B, WithAMatrix<A, B> = 0>
SHOAL_FN auto operator+(A const& a, B const& b) {
  return map<floating<A, B>, floating<A, B>>([](auto x, auto y) { return x + y; }, a, b);
}

template <class A, class B, WithAMatrix<A, B> = 0>
SHOAL_FN auto operator-(A const& a, B const& b) {
  return map<floating<A, B>, floating<A, B>>([](auto x, auto y) { return x - y; }, a, b);
}

template <class A, WithAMatrix<A> = 0>
SHOAL_FN auto operator-(A const& a) {
  return map<floating<A>, floating<A>>([](auto x) { return -x; }, a);
}

template <class A, class B>
SHOAL_FN auto multiply(A const& a, B const& b) {
  auto const entry = [&](int r, int j) {
    return times(own_entry<floating<A>>(a, r, j), own_entry<floating<B>>(b, r, j));
  };
  return broadcast<floating<A, B>>(entry, a, b);
}

template <class A, class B, WithAMatrix<A, B> = 0>
SHOAL_FN auto operator/(A const& a, B const& b) {
  auto const entry = [&](int r, int j) {
    return over(own_entry<floating<A>>(a, r, j), own_entry<floating<B>>(b, r, j));
  };
  return broadcast<floating<A, B>>(entry, a, b);
}

/// The matrix product, or a multiple if either is one number.
template <class A, class B, WithAMatrix<A, B> = 0>
SHOAL_FN auto operator*(A const& a, B const& b) {
  if constexpr (Facts<A>::rows * Facts<A>::cols == 1 || Facts<B>::rows * Facts<B>::cols == 1) {
    return multiply(a, b);
  } else {
    static_assert(Facts<A>::cols == Facts<B>::rows,
                  "* is the matrix product, which these shapes do not allow: see multiply()");
    return product(as<floating<A>>(a), as<floating<B>>(b));
  }
}

#define SHOAL_ASSIGNMENT(assign, sign)                     \
  template <class A, class B, WithAMatrix<A> = 0>          \
  SHOAL_FN A& operator assign(A& a, B const& b) {          \
    return a = a sign b; /* NOLINT(*-macro-parentheses) */ \
  }
SHOAL_ASSIGNMENT(+=, +)
SHOAL_ASSIGNMENT(-=, -)
SHOAL_ASSIGNMENT(*=, *)
SHOAL_ASSIGNMENT(/=, /)
#undef SHOAL_ASSIGNMENT

#define SHOAL_TEST(sign, operands)                                                         \
  template <class A, class B, WithAMatrix<A, B> = 0>                                       \
  SHOAL_FN auto operator sign(A const& a, B const& b) {                                    \
    return map<Kind::mask, Kind::operands>([](auto x, auto y) { return x sign y; }, a, b); \
  }
SHOAL_TEST(<, real)
SHOAL_TEST(<=, real)
SHOAL_TEST(>, real)
SHOAL_TEST(>=, real)
SHOAL_TEST(&&, mask)
SHOAL_TEST(||, mask)
#undef SHOAL_TEST

template <class A, WithAMatrix<A> = 0>
SHOAL_FN auto operator!(A const& a) {
  return map<Kind::mask, Kind::mask>([](auto x) { return !x; }, a);
}

template <class A, class B, WithAMatrix<A, B> = 0>
SHOAL_FN auto operator==(A const& a, B const& b) {
  return map<Kind::mask, floating<A, B>>([](auto x, auto y) { return are_equal(x, y); }, a, b);
}

template <class A, class B, WithAMatrix<A, B> = 0>
SHOAL_FN auto operator!=(A const& a, B const& b) {
  return !operator==(a, b);
}

/// `yes` where the mask holds, and `no` elsewhere. Both have been computed.
template <int M, int N, class Yes, class No>
SHOAL_FN auto select(Mask<M, N> const& mask, Yes const& yes, No const& no) {
  constexpr Kind kind = widest<Yes, No>;
  auto const entry = [&](int r, int j) {
    return core::select(own_entry<Kind::mask>(mask, r, j), own_entry<kind>(yes, r, j),
                        own_entry<kind>(no, r, j));
  };
  return broadcast<kind>(entry, mask, yes, no);
}

}  // namespace shoal::fused
