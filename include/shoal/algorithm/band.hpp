// A real matrix with a diagonal and one line beside it: symmetric tridiagonal, or upper bidiagonal.
// It is common to the team, and once it is diagonal it holds the eigenvalues or singular values.
#pragma once

#include <shoal/core/common.hpp>
#include <shoal/core/exponent.hpp>

namespace shoal::core {

/// `select` for structs that are made of `Real`s.
template <class Real, class Mask, class Struct>
SHOAL_FN Struct select_whole(Mask mask, Struct const& yes, Struct const& no) {
  if constexpr (Traits<Real>::lanes == 1) {
    return mask ? yes : no;
  } else {
    constexpr Fixed<sizeof(Struct) / sizeof(Real)> count;
    auto parts = bit_cast<Values<Real, count>>(no);
    auto const others = bit_cast<Values<Real, count>>(yes);
    each(count, [&](int i) { parts[i] = select(mask, others[i], parts[i]); });
    return bit_cast<Struct>(parts);
  }
}

template <class Real>
struct alignas(Complex<Real>) BandEntry {
  Real diagonal;
  Real off;  ///< what couples this row to the one before
};

/// The band of a square matrix of type A.
template <class A>
class Band {
 public:
  using Team = typename A::Team;
  using Real = RealOf<typename A::Value>;
  using Index = IndexOf<Real>;
  using Entry = BandEntry<Real>;
  using Size = decltype(declared<A>().cols());

  /// Whether it is in registers, which only constants can index.
  static constexpr bool in_registers = Team::solo && A::in_registers;

  SHOAL_FN explicit Band(A const& a)
      : team_(a.team()), size_(a.cols()), entries_(make_common<Entry>(a, Shelf::first)) {}

  SHOAL_FN Team team() const { return team_; }
  SHOAL_FN Size rows() const { return size_; }
  SHOAL_FN auto own_rows() const { return share_of<Team>(size_); }

  SHOAL_FN Entry& operator[](int i) { return entries_(i, 0); }
  SHOAL_FN Entry const& operator[](int i) const { return entries_(i, 0); }

  /// Calls `body(i)` for i in [first, end); if it is in registers, from `Least` and not `first`.
  template <int Least = 0, class Body>
  SHOAL_FN void each_row(int first, int end, Body const& body) const {
    if constexpr (in_registers) {
      each(Least, size_, [&](int i) {
        if (i < end) body(i);
      });
    } else {
      each(first, end, body);
    }
  }

  /// The largest modulus on the diagonal.
  SHOAL_FN Real largest() const {
    Real found{};
    each_row(0, size_, [&](int i) { found = Traits<Real>::max(abs((*this)[i].diagonal), found); });
    return found;
  }

  /// The row of the least number on the diagonal.
  SHOAL_FN Index place_of_least() const {
    Index place{};
    Real found = largest();
    each_row(0, size_, [&](int i) {
      auto const is_less = (*this)[i].diagonal <= found;
      place = select(is_less, index<Real>(i), place);
      found = select(is_less, (*this)[i].diagonal, found);
    });
    return place;
  }

  /// The diagonal times 2^exponent, as a column.
  SHOAL_FN auto values(Index exponent) const {
    auto column = make_matrix<Real>(team_, size_, Fixed<1>{});
    each(own_rows(), [&](int r) {
      Real const value = (*this)[least(team_.row(r), size_ - 1)].diagonal;
      column(r, 0) = times_power_of_two(value, exponent) + Real{};  // which turns -0 into 0
    });
    return column;
  }

 private:
  Team team_;
  Size size_;
  decltype(make_common<Entry>(declared<A>(), Shelf::first)) entries_;
};

}  // namespace shoal::core
