// The polar decomposition, for a gufunc's body. Most are of 3 x 3 deformation gradients, in kernels
// that would otherwise run at the speed of memory.
#pragma once

#include <shoal/algorithm/polar_by_newton.hpp>
#include <shoal/fused/call.hpp>
#include <shoal/operation/svd.hpp>

namespace shoal::fused {

/// For one thread and a real 3 x 3 matrix. Only one that defeats Newton's method takes the SVD's
/// result, so that none depends on its neighbours.
struct QuickPolar : op::Polar {
  template <class A, class U, class P>
  SHOAL_FN IntegerEntry run(Team team, A a, U u, P p) const {
    auto factor = load(team, a);
    RealEntry const sign = polar_by_newton(factor);
    MaskEntry const is_found = proper ? sign > 0 : sign != 0;

    auto const product = [&](int i, int j) {
      return factor(0, i) * a(0, j) + factor(1, i) * a(1, j) + factor(2, i) * a(2, j);
    };
    auto stretch = factor;
    each_entry(stretch, [&](int i, int j) {
      stretch(i, j) = j < i ? stretch(j, i) : product(i, j) / 2 + product(j, i) / 2;
    });

    IntegerEntry status{};
    if (core::any(!is_found)) {
      status = core::select(is_found, status, Polar::run(team, a, u, p));
      each_entry(factor, [&](int i, int j) {
        factor(i, j) = core::select(is_found, factor(i, j), u(i, j));
        stretch(i, j) = core::select(is_found, stretch(i, j), p(i, j));
      });
    }
    u.write(factor);
    p.write(stretch);
    return status;
  }
};

template <Kind K, int M, int N>
SHOAL_FN auto polar_factors(Matrix<K, M, N> const& a, bool proper, Check check) {
  Either<Team::solo && K == Kind::real && M == 3 && N == 3, QuickPolar, op::Polar> operation{};
  operation.proper = proper;
  return call<Matrix<K, M, N>, Matrix<K, N, N>>(operation, check, a);
}

/// u and p, where a = u p.
template <Kind K, int M, int N>
SHOAL_FN auto polar(Matrix<K, M, N> const& a, Check check = checked) {
  return polar_factors(a, /*proper=*/false, check);
}

/// Likewise, and u is the nearest rotation.
template <int N>
SHOAL_FN auto proper_polar(Real<N, N> const& a, Check check = checked) {
  return polar_factors(a, /*proper=*/true, check);
}

}  // namespace shoal::fused
