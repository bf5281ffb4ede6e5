// Batched singular value decompositions, and the polar decomposition.
#pragma once

#include <shoal/algorithm/ordering.hpp>
#include <shoal/algorithm/svd.hpp>
#include <shoal/operation/operation.hpp>

namespace shoal::op {

struct SingularProblem : Defaults {
  static constexpr int failures = core::not_finite | core::not_converged;
  static constexpr int cpu_unrolled_up_to = 4;

  static constexpr Needs holding(int matrices, int column_blocks) {
    return {matrices, 0, /*columns=*/12, column_blocks, Reach::upright};
  }
};

struct Svdvals : SingularProblem {
  static constexpr char const* name = "svdvals";
  static constexpr char const* type = "Svdvals";
  static constexpr char const* signature = "(m,n) a -> real (min) s";
  static constexpr char const* tuned_as = "eigh";
  static constexpr Needs needs = holding(1, 0);

  template <class Team, class A, class S>
  SHOAL_FN static auto run(Team team, A a, S s) {
    core::Status<typename A::Value> status;
    core::SingularValues<Team, A, /*Vectors=*/false> svd(team, a, status);
    core::sort_values</*Descending=*/true>(svd.band);
    s.write(svd.band.values(svd.exponent));
    return status.code();
  }
};

struct Svd : SingularProblem {
  static constexpr char const* name = "svd";
  static constexpr char const* type = "Svd";
  static constexpr char const* signature = "(m,n) a -> (m,min) u, real (min) s, (min,n) vh";
  static constexpr Needs needs = holding(2, 1);

  template <class Team, class A, class U, class S, class Vh>
  SHOAL_FN static auto run(Team team, A a, U u, S s, Vh vh) {
    core::Status<typename A::Value> status;
    core::SingularValues<Team, A> svd(team, a, status);
    auto left = svd.left_vectors();
    if (svd.is_wide()) {
      apply_sign_rule(left, svd.v);
    } else {
      apply_sign_rule(svd.v, left);
    }
    auto const order = core::sort_values</*Descending=*/true>(svd.band, left, svd.v);
    s.write(svd.band.values(svd.exponent));

    conjugate(svd.v);
    auto const write = [&](auto const& longer, auto const& shorter) {
      write_leading(longer, left, order);
      shorter.write(svd.v, core::Natural{}, order);
      svd.q.write_complement(longer);
    };
    if (svd.is_wide()) {
      write(vh.transposed(), u);
    } else {
      write(u, vh.transposed());
    }
    return status.code();
  }
};

struct FullSvd : Svd {
  using SameCodeAs = Svd;
  static constexpr char const* type = "FullSvd";
  static constexpr char const* signature = "(m,n) a -> (m,m) u, real (min) s, (n,n) vh";
};

/// a = u p. A call for a = p u gives it transposed views.
struct Polar : SingularProblem {
  static constexpr char const* name = "polar";
  static constexpr char const* type = "Polar";
  static constexpr char const* signature = "(m,n) a -> (m,n) u, (n,n) p";
  static constexpr Needs needs = holding(3, 2);
  static constexpr int cpu_unrolled_up_to = 3;

  /// Whether to negate the least singular value, if that makes u a rotation.
  bool proper;

  template <class Team, class A, class U, class P>
  SHOAL_FN auto run(Team team, A a, U u, P p) const {
    using Real = core::RealOf<typename A::Value>;
    core::Status<typename A::Value> status;
    core::SingularValues<Team, A> svd(team, a, status);
    auto negated = core::index<Real>(-1);
    if (proper) negated = core::select(svd.determinant < 0, svd.band.place_of_least(), negated);
    auto const signed_for = [&](int k, Real x) { return core::select(negated == k, -x, x); };

    set_weights(svd.band,
                [&](int k, Real /*value*/) { return signed_for(k, core::constant<Real>(1)); });
    auto result = svd.make_upright();
    svd.compose_upright(result);
    svd.write_as_given(result, u);

    set_weights(svd.band, [&](int k, Real value) {
      return core::times_power_of_two(signed_for(k, value), svd.exponent);
    });
    if (!svd.is_wide()) {
      auto stretch = room_over(result, svd.v.rows());
      compose(stretch, svd.v, svd.band, svd.v);
      make_hermitian(stretch);
      p.write(stretch);
    } else {
      svd.write_left_weighted(p.transposed());
    }
    return status.code();
  }
};

SHOAL_FN Polar polar(bool proper) {
  Polar operation{};
  operation.proper = proper;
  return operation;
}

struct ProperPolar : Polar {
  using SameCodeAs = Polar;
  static constexpr char const* type = "ProperPolar";
  static constexpr char const* signature = "real (n,n) a -> (n,n) u, (n,n) p";
};

}  // namespace shoal::op
