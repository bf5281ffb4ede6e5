// Matrices of the form X diag(w) Yᴴ, where X and Y hold vectors and w is a function of their
// values. The whole team calls every function here.
#pragma once

#include <shoal/algorithm/band.hpp>
#include <shoal/core/reduction.hpp>
#include <shoal/core/steps.hpp>

namespace shoal::core {

/// Sets the weights to `weight(k, value)`. They take the place of the band's couplings.
template <class AnyBand, class Weight>
SHOAL_FN void set_weights(AnyBand& band, Weight const& weight) {
  band.team().sync();
  each_own_row(band, 0, [&](int /*r*/, int k) { band[k].off = weight(k, band[k].diagonal); });
  band.team().sync();
}

/// c = X diag(w) Yᴴ, with zeros in any further rows.
template <class C, class X, class AnyBand>
SHOAL_FN void compose(C& result, X const& x, AnyBand const& weights, X const& y) {
  using T = typename X::Value;
  compiled_once(result, [&](C& c) {
    auto column = make_column<T>(c);
    each(x.own_rows(), c.own_rows(), [&](int r) { column(r, 0) = T{}; });
    if constexpr (rolls_steps<C>) each_entry(c, [&](int r, int j) { c(r, j) = T{}; });
    each_step(x, c.cols(), [&](Step j) {
      auto const row = share_row(y, Natural{}, j);
      in_strips(0, x.own_rows(), [&](auto rows) {
        auto const sums = dot_rows(x, rows, Step::exactly(0),
                                   [&](int k) { return conj(row[k]) * weights[k].off; });
        rows([&](int place, int r) { column(r, 0) = sums[place]; });
      });
      set_column(c, j, 0, [&](int r) { return column(r, 0); });
    });
  });
}

/// c = X f(Yᴴ b), where `f(k, j, entry)` maps each entry. Further rows of b are ignored, but must
/// be finite, and further rows of c become zero.
template <class C, class X, class B, class F>
SHOAL_FN void transform(C& c, X const& x, F const& f, X const& y, B const& b) {
  using T = typename X::Value;
  each_entry(c, [&](int r, int j) { c(r, j) = T{}; });
  each(x.cols(), [&](int k) {
    in_strips(0, b.cols(), [&](auto columns) {
      auto sums = sum_down<T>(y, 0, columns, [&](T sum, int r, int j) {
        return plus_product(sum, conj(y(r, k)), b(r, j));
      });
      columns([&](int place, int j) { sums[place] = f(k, j, sums[place]); });
      each(x.own_rows(), [&](int r) {
        update_strip(
            columns, [&](int place, int j) { return plus_product(c(r, j), x(r, k), sums[place]); },
            [&](int j, T entry) { c(r, j) = entry; });
      });
    });
  });
}

}  // namespace shoal::core
