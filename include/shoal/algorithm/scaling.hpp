// Brings a whole matrix into range, so that an iteration can square its entries.
#pragma once

#include <shoal/core/exponent.hpp>
#include <shoal/core/reduction.hpp>
#include <shoal/core/status.hpp>

namespace shoal::core {

/// A number with the exponent of the largest entry. The whole team calls it.
template <class A>
SHOAL_FN auto largest_entry(A const& a) {
  using Real = RealOf<typename A::Value>;
  Real largest{};
  each(a.own_rows(), [&](int r) {
    Real of_row{};
    each(a.cols(), [&](int j) { of_row = cover(of_row, a(r, j)); });
    largest = cover(largest, of_row);
  });
  return largest_in(a.team(), largest);
}

template <class A, class Factor>
SHOAL_FN void scale(A& a, Factor factor) {
  each_entry(a, [&](int r, int j) { a(r, j) = a(r, j) * factor; });
}

/// Divides `a` by the power of two that brings its largest entry near 1, and returns the exponent.
/// It clears the spare rows, and fails a matrix that is not finite. The whole team calls it.
template <class A, class T>
SHOAL_FN IndexOf<T> normalise(A& a, Status<T>& status) {
  IndexOf<T> exponent;
  compiled_once(a, [&](A& m) {
    clear_spare_rows(m);
    status.fail_if(taint_of(m) != 0, status_not_finite);
    Split<RealOf<T>> const size(largest_entry(m));
    scale(m, size.scale);
    exponent = size.exponent;
  });
  return exponent;
}

}  // namespace shoal::core
