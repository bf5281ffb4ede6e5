// What makes values and vectors unique: their order, and the sign rule. The whole team calls every
// function here.
#pragma once

#include <shoal/algorithm/band.hpp>
#include <shoal/core/reduction.hpp>
#include <shoal/core/swapped_rows.hpp>

namespace shoal::core {

/// Calls `body(i, j)` for the comparators of a sorting network: Batcher's, unless it is unrolled.
template <class Size, class Body>
SHOAL_FN void each_comparator(Size n, Body const& body) {
  if constexpr (is_fixed<Size>) {
    each(n, [&](int round) {
      each(1, n, [&](int j) {
        if ((j + round) % 2 == 1) body(j - 1, j);
      });
    });
  } else {
    for (int run = 1; run < n; run *= 2) {
      for (int gap = run; gap > 0; gap /= 2) {
        for (int i = 0; i + gap < n; ++i) {
          bool const leads = ((i & gap) == 0) == (gap == run);
          if (leads && (i ^ (i + gap)) < 2 * run) body(i, i + gap);
        }
      }
    }
  }
}

/// Sorts the diagonal of the band, and returns the column map with which to write the `vectors` in
/// the same order. A team's map stays valid as `share_row`'s result does.
template <bool Descending, class AnyBand, class... Vectors>
SHOAL_FN auto sort_values(AnyBand& band, Vectors&... vectors) {
  using Real = typename AnyBand::Real;
  auto const precedes = [](Real x, Real y) { return Descending ? x > y : x < y; };
  if constexpr (AnyBand::Team::solo) {
    each_comparator(band.rows(), [&](int i, int j) {
      auto const swaps = precedes(band[j].diagonal, band[i].diagonal);
      if (!AnyBand::in_registers && !any(swaps)) return;
      swap_if(swaps, band[i].diagonal, band[j].diagonal);
      (each(vectors.rows(), [&](int r) { swap_if(swaps, vectors(r, i), vectors(r, j)); }), ...);
    });
    return Natural{};
  } else {
    // The couplings are finished with, and make room for a copy in which NaN has a place too.
    auto const team = band.team();
    int* const places = team.workspace->template next_row_buffer<int>();
    team.sync();
    each_own_row(band, 0, [&](int /*r*/, int i) {
      band[i].off = select(taint(Real{}, band[i].diagonal) == 0, band[i].diagonal, Real{});
    });
    team.sync();
    each_own_row(band, 0, [&](int /*r*/, int i) {
      Real const own = band[i].off;
      int place = 0;
      each(band.rows(), [&](int j) {
        place += (j < i ? !precedes(own, band[j].off) : precedes(band[j].off, own)) ? 1 : 0;
      });
      places[i] = place;
      band[place].diagonal = own;
    });
    team.sync();
    return static_cast<int const*>(places);
  }
}

/// Turns each column of `v` so that its largest entry is real and positive, and the same column of
/// the `others` with it. Moduli within a thousandth tie, so that rounding does not choose between
/// equals, and the first of them counts. The spare rows of `v` must be clear.
template <class V, class... Others>
SHOAL_FN void apply_sign_rule(V& matrix, Others&... others) {
  using T = typename V::Value;
  using Real = RealOf<T>;
  compiled_once(matrix, [&](V& v) {
    auto const team = v.team();
    each(v.cols(), [&](int j) {
      Real largest{};
      each(v.own_rows(), [&](int r) { largest = cover(largest, squared_modulus(v(r, j))); });
      Real const enough = largest_in(team, largest) * constant<Real>(0.998);
      IndexOf<T> height{};  // counted from the bottom
      T entry{};
      each_reversed(v.own_rows(), [&](int r) {
        auto const counts = squared_modulus(v(r, j)) >= enough;
        height = select(counts, index<T>(unbounded - team.row(r)), height);
        entry = select(counts, v(r, j), entry);
      });
      IndexOf<T> const highest = last_in(team, height);
      if constexpr (!V::Team::solo) entry = team.total(select(height == highest, entry, T{}));

      T turn;
      if constexpr (is_complex<T>) {
        turn = conj(entry) * Traits<T>::rsqrt(squared_modulus(entry));
      } else {
        turn = select(entry < 0, constant<T>(-1), constant<T>(1));
      }
      // Adding zero turns -0 into 0: which of them it is can depend on the other lanes.
      auto const apply = [&](auto& m) {
        each(m.own_rows(), [&](int r) { m(r, j) = m(r, j) * turn + T{}; });
      };
      apply(v);
      (apply(others), ...);
      if constexpr (is_complex<T>) {
        each(v.own_rows(), [&](int r) {
          v(r, j).im = select(highest == unbounded - team.row(r), Real{}, v(r, j).im);
        });
      }
    });
  });
}

}  // namespace shoal::core
