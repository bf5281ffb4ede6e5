// Batched LU factors in LAPACK's format, and the systems that they solve.
#pragma once

#include <shoal/algorithm/lu_solve.hpp>
#include <shoal/operation/operation.hpp>

namespace shoal::op {

struct LuFactor : Defaults {
  static constexpr char const* name = "lu_factor";
  static constexpr char const* type = "LuFactor";
  static constexpr char const* signature = "(m,n) a -> (m,n) lu, int (min) piv";
  static constexpr int failures = core::not_finite;
  static constexpr Needs needs{1, 0, /*columns=*/2, /*column_blocks=*/0};  // they may be very tall

  template <class Team, class A, class Lu, class Piv>
  SHOAL_FN static auto run(Team team, A a, Lu lu, Piv piv) {
    auto held = load(team, a);
    auto order = make_row_order(held);
    auto const status = lu_in_place(held, order);
    settle(held, order);
    lu.write(held, order.positions());
    piv.write(order.swaps);
    return status.code();
  }
};

/// `Trans` is SciPy's: 0 solves A x = b, 1 solves Aᵀ x = b, and 2 solves Aᴴ x = b.
template <int Trans>
struct LuSolve : Defaults {
  static constexpr char const* name = "lu_solve";
  static constexpr char const* type =
      Trans == 0 ? "LuSolve<0>" : (Trans == 1 ? "LuSolve<1>" : "LuSolve<2>");
  static constexpr char const* signature = "(n,n) lu, int (n) piv, (n,k*?) b -> (n,k*?) out";
  static constexpr int failures = core::singular | core::not_finite | core::bad_pivots;
  static constexpr int cpu_unrolled_up_to = Trans == 0 ? 8 : 0;

  template <class Team, class Lu, class Piv, class B, class X>
  SHOAL_FN static auto run(Team team, Lu lu, Piv piv, B b, X x) {
    using T = typename Lu::Value;
    auto factors = core::make_matrix<T>(team, lu.rows, lu.cols);
    auto order = make_row_order(factors);
    piv.read(order.swaps);
    auto const bad_swaps = disarm_bad_swaps(order.swaps);
    order.replay_swaps();

    if constexpr (Trans == 0) {
      lu.read(factors, order.positions());
    } else {
      lu.transposed().read(factors, order.positions());
    }
    if constexpr (Trans == 2) conjugate(factors);

    auto status = check_factors(factors, order);
    constexpr auto form = Trans == 0 ? core::Factors::settled : core::Factors::transposed;
    core::lu_solve<form>(factors, order, b, x, status);
    return core::select(bad_swaps, core::index<T>(core::status_bad_pivots), status.code());
  }
};

/// Lets a checked `lu_solve` refuse bad pivots before it writes anything.
struct CheckPivots : Defaults {
  static constexpr char const* name = "lu_solve";
  static constexpr char const* type = "CheckPivots";
  static constexpr char const* signature = "int (n) piv ->";
  static constexpr int failures = core::bad_pivots;
  static constexpr int cpu_unrolled_up_to = 0;

  template <class Team, class Piv>
  SHOAL_FN static auto run(Team team, Piv piv) {
    using Index = typename Piv::Value;
    auto swaps = load(team, piv);
    return core::select(disarm_bad_swaps(swaps), Index{} + core::status_bad_pivots, Index{});
  }
};

}  // namespace shoal::op
