// Reduces A x = λ B x, where B = L Lᴴ, to the Hermitian eigenproblem of L⁻¹ A L⁻ᴴ.
// The whole team calls it.
#pragma once

#include <shoal/algorithm/cholesky.hpp>
#include <shoal/algorithm/ordering.hpp>
#include <shoal/algorithm/scaling.hpp>
#include <shoal/algorithm/tridiagonal.hpp>

namespace shoal::core {

/// As `find_eigenvalues`, for Hermitian matrices of any scale, with vectors for which xᴴ B x = 1
/// and which follow the sign rule. It destroys `b`, and returns the exponent that the values lack.
template <bool Vectors, class A, class T>
SHOAL_FN IndexOf<T> find_generalised_eigenvalues(A& a, A& b, Band<A>& band, Status<T>& status) {
  using Real = RealOf<T>;
  IndexOf<T> exponent = normalise(a, status);
  clear_spare_rows(b);
  Split<Real> const root(Traits<T>::sqrt(largest_entry(b)));
  scale(b, root.scale);
  scale(b, root.scale);
  status.merge(cholesky_in_place(b));
  mirror_lower(b);

  auto const order = make_row_order(b);
  auto const diagonal = diagonal_divisors(b, order);
  substitute<Triangle::lower>(b, diagonal, order, a);
  each(b.cols(), [&](int k) {
    auto const row = share_row(b, Natural{}, k, k);
    Real const inverse = Traits<T>::reciprocal(real(row[k]));
    each(a.own_rows(), [&](int r) {
      a(r, k) = a(r, k) * inverse;
      subtract_row(a, r, a(r, k), row, k + 1);
    });
  });
  make_hermitian(a);  // as it is but for rounding, which B's condition magnifies

  exponent += normalise(a, status) - 2 * root.exponent;
  find_eigenvalues<Vectors>(a, band, status);
  if constexpr (Vectors) {
    substitute<Triangle::upper>(b, diagonal, order, a);
    clear_spare_rows(a);
    apply_sign_rule(a);
    scale(a, root.scale);
  }
  return exponent;
}

}  // namespace shoal::core
