// Sums and maxima down a column, of which each member has a part. Every member gets the result.
#pragma once

#include <shoal/core/strips.hpp>

namespace shoal::core {

/// The largest of the members' values, which are not negative, to at least 20 bits.
template <class Team, class Real>
SHOAL_FN Real largest_in(Team team, Real own) {
  if constexpr (Team::solo) {
    return own;
  } else {
    using Bits = typename Traits<Real>::Bits;
    constexpr int dropped = 8 * (sizeof(Bits) - sizeof(unsigned));
    unsigned const leading = team.max(static_cast<unsigned>(bit_cast<Bits>(own) >> dropped));
    return bit_cast<Real>(static_cast<Bits>(leading) << dropped);
  }
}

/// The greatest of the members' indices, which are not negative.
template <class Team, class Index>
SHOAL_FN Index last_in(Team team, Index own) {
  if constexpr (Team::solo) {
    return own;
  } else {
    return static_cast<int>(team.max(own));
  }
}

/// The larger of `largest` and the size of x, as far as exponents go.
template <class T>
SHOAL_FN RealOf<T> cover(RealOf<T> largest, T x) {
  return Traits<T>::max(abs(largest_part(x)), largest);
}

/// For each column j of a strip, the team's sum down the own rows r of `a` from `first` on, where
/// `add(sum, r, j)` adds a term. The error of a long sum in single precision would pass for rank,
/// so those are summed in runs, with Kahan's compensation between them.
template <class T, class A, class AnyStrip, class Add>
SHOAL_FN auto sum_down(A const& a, int first, AnyStrip columns, Add const& add) {
  auto const sum_run = [&](int begin, auto end) {
    auto run = zeros_for<T>(columns);
    each(begin, end,
         [&](int r) { columns([&](int place, int j) { run[place] = add(run[place], r, j); }); });
    return run;
  };
  auto sums = zeros_for<T>(columns);
  if constexpr (A::in_registers || !is_single<T>) {
    sums = sum_run(first, a.own_rows());
  } else {
    constexpr int run_length = 16;
    auto excess = sums;
    for (int begin = first; begin < a.own_rows(); begin += run_length) {
      auto const run = sum_run(begin, least(begin + run_length, a.own_rows()));
      columns([&](int place, int /*j*/) {
        T const term = run[place] - excess[place];
        T const sum = sums[place] + term;
        excess[place] = (sum - sums[place]) - term;
        sums[place] = sum;
      });
    }
  }
  if constexpr (on_gpu && AnyStrip::width == 4 && A::Team::size >= 8 && A::Team::size <= 32) {
    if (columns.is_whole()) return a.team().totals(sums);
  }
  columns([&](int place, int /*j*/) { sums[place] = a.team().total(sums[place]); });
  return sums;
}

/// One such sum, where `add(sum, r)` adds a term.
template <class T, class A, class Add>
SHOAL_FN T sum_down(A const& a, int first, Add const& add) {
  return sum_down<T>(a, first, Strip<1>{0, 0, 1},
                     [&](T sum, int r, int /*j*/) { return add(sum, r); })[0];
}

}  // namespace shoal::core
