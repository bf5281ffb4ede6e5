// Batched least squares and pseudoinverses.
#pragma once

#include <shoal/algorithm/least_squares.hpp>
#include <shoal/operation/svd.hpp>

namespace shoal::op {

struct RankProblem : SingularProblem {
  /// The fraction of the largest singular value up to which others count as zero; or if it is
  /// negative, epsilon.
  double cutoff;
  bool has_cutoff;

 protected:
  template <class AnySvd, class A>
  SHOAL_FN auto find_rank(AnySvd& svd, A const& a) const {
    using T = typename A::Value;
    double const given = cutoff < 0 ? core::epsilon<T> : cutoff;
    return invert_values(svd.band, has_cutoff ? given : core::default_cutoff<T>(a.rows, a.cols));
  }
};

template <class Op>
SHOAL_FN Op with_cutoff(double cutoff, bool has_cutoff) {
  Op operation{};
  operation.cutoff = cutoff;
  operation.has_cutoff = has_cutoff;
  return operation;
}

struct Lstsq : RankProblem {
  static constexpr char const* name = "lstsq";
  static constexpr char const* type = "Lstsq";
  static constexpr char const* signature =
      "(m,n) a, (m,k*?) b -> (n,k*?) x, real (fits*) residuals, int () rank, real (min) s";
  static constexpr Needs needs = holding(2, 3);

  template <class Team, class A, class B, class X, class Residuals, class Rank, class S>
  SHOAL_FN auto run(Team team, A a, B b, X x, Residuals residuals, Rank rank, S s) const {
    core::Status<typename A::Value> status;
    core::SingularValues<Team, A> svd(team, a, status);
    auto const found = find_rank(svd, a);
    solve_least_squares(svd, b, x, residuals, status);
    rank.write_scalar(team, found);
    core::sort_values</*Descending=*/true>(svd.band);
    s.write(svd.band.values(svd.exponent));
    return status.code();
  }
};

struct Pinv : RankProblem {
  static constexpr char const* name = "pinv";
  static constexpr char const* type = "Pinv";
  static constexpr char const* signature = "(m,n) a -> (n,m) out";
  static constexpr Needs needs = holding(3, 0);

  template <class Team, class A, class Out>
  SHOAL_FN auto run(Team team, A a, Out out) const {
    using Real = core::RealOf<typename A::Value>;
    core::Status<typename A::Value> status;
    core::SingularValues<Team, A> svd(team, a, status);
    find_rank(svd, a);
    auto adjoint = svd.make_upright();
    svd.compose_upright(adjoint);
    scale(adjoint, core::times_power_of_two(core::constant<Real>(1), -svd.exponent));
    conjugate(adjoint);
    svd.write_as_given(adjoint, out.transposed());
    return status.code();
  }
};

}  // namespace shoal::op
