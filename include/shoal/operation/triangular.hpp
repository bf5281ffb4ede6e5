// Batched Cholesky factors, and systems with a triangle. A call that names the other triangle, or a
// transpose, gives these a transposed view.
#pragma once

#include <shoal/algorithm/cholesky.hpp>
#include <shoal/algorithm/lu_solve.hpp>
#include <shoal/operation/operation.hpp>

namespace shoal::op {

using core::Triangle;

struct Cholesky : Defaults {
  static constexpr char const* name = "cholesky";
  static constexpr char const* type = "Cholesky";
  static constexpr char const* signature = "(n,n) a -> (n,n) out";
  static constexpr int failures = core::singular | core::not_finite;
  static constexpr char const* breakdown = "not positive definite";

  template <class Team, class A, class Out>
  SHOAL_FN static auto run(Team team, A a, Out out) {
    auto held = load(team, a);
    auto const status = cholesky_in_place(held);
    core::keep_triangle<Triangle::lower>(held);
    out.write(held);
    return status.code();
  }
};

/// The parameters of the systems below.
struct TriangularSystem : Defaults {
  static constexpr int cpu_unrolled_up_to = 4;

  bool conjugate;
  bool unit_diagonal;

 protected:
  template <class Team, class A>
  SHOAL_FN auto load_matrix(Team team, A const& a) const {
    auto held = load(team, a);
    core::conjugate(held, conjugate);
    return held;
  }
};

struct SolvePositive : TriangularSystem {
  static constexpr char const* name = "solve";
  static constexpr char const* type = "SolvePositive";
  static constexpr char const* signature = "(n,n) a, (n,k*?) b -> (n,k*?) out";
  static constexpr int failures = core::singular;
  static constexpr char const* breakdown = Cholesky::breakdown;
  static constexpr char const* tuned_as = "cholesky";
  static constexpr int cpu_unrolled_up_to = 8;

  template <class Team, class A, class B, class X>
  SHOAL_FN auto run(Team team, A a, B b, X x) const {
    auto l = load_matrix(team, a);
    auto status = cholesky_in_place(l);
    cho_solve(l, make_row_order(l), b, x, status);
    return status.code();
  }
};

struct ChoSolve : TriangularSystem {
  static constexpr char const* name = "cho_solve";
  static constexpr char const* type = "ChoSolve";
  static constexpr char const* signature = "(n,n) c, (n,k*?) b -> (n,k*?) out";
  static constexpr int failures = core::singular | core::not_finite;

  template <class Team, class C, class B, class X>
  SHOAL_FN auto run(Team team, C c, B b, X x) const {
    auto l = load_matrix(team, c);
    core::keep_triangle<Triangle::lower>(l);
    auto const order = make_row_order(l);
    auto status = check_factors(l, order);
    cho_solve(l, order, b, x, status);
    return status.code();
  }
};

template <bool Lower>
struct SolveTriangular : TriangularSystem {
  static constexpr char const* name = "solve_triangular";
  static constexpr char const* type = Lower ? "SolveTriangular<true>" : "SolveTriangular<false>";
  static constexpr char const* signature = "(n,n) a, (n,k*?) b -> (n,k*?) out";
  static constexpr int failures = core::singular | core::not_finite;

  template <class Team, class A, class B, class X>
  SHOAL_FN auto run(Team team, A a, B b, X x) const {
    using T = typename A::Value;
    constexpr Triangle part = Lower ? Triangle::lower : Triangle::upper;
    auto t = load_matrix(team, a);
    core::keep_triangle<part>(
        t, [&](T entry) { return unit_diagonal ? core::constant<T>(1) : entry; });
    auto const order = make_row_order(t);
    auto status = check_factors(t, order);
    core::solve_triangular<part>(t, order, b, x, status);
    return status.code();
  }
};

}  // namespace shoal::op
