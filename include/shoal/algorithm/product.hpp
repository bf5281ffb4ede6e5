// The product and the transpose of matrices that a team holds.
#pragma once

#include <shoal/core/view.hpp>

namespace shoal::core {

/// Each member builds its own rows of a b, from the rows of b in turn. The whole team calls it.
template <class A, class B, class = typename A::Team, class = typename B::Team>
SHOAL_FN auto operator*(A const& a, B const& b) {
  using T = typename A::Value;
  auto c = make_matrix<T>(a.team(), a.rows(), b.cols());
  each_entry(c, [&](int r, int j) { c(r, j) = T{}; });
  each(a.cols(), [&](int k) {
    auto const row = share_row(b, Natural{}, k);
    each(c.own_rows(), [&](int r) { subtract_row(c, r, -a(r, k), row); });
  });
  return c;
}

/// It takes one scratch matrix. The whole team calls it.
template <class A>
SHOAL_FN auto transpose(A const& a) {
  auto const scratch = make_scratch(a);
  scratch.write(a);
  a.team().sync();
  return load(a.team(), scratch.transposed());
}

}  // namespace shoal::core
