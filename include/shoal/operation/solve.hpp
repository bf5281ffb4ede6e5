// Batched linear systems.
#pragma once

#include <shoal/algorithm/lu_solve.hpp>
#include <shoal/operation/operation.hpp>

namespace shoal::op {

struct Solve : Defaults {
  static constexpr char const* name = "solve";
  static constexpr char const* type = "Solve";
  static constexpr char const* signature = "(n,n) a, (n,k*?) b -> (n,k*?) out";
  static constexpr int failures = core::singular;

  template <class Team, class A, class B, class X>
  SHOAL_FN static auto run(Team team, A a, B b, X x) {
    auto lu = load(team, a);
    auto order = make_row_order(lu);
    auto status = lu_in_place(lu, order);
    core::lu_solve<core::Factors::unsettled>(lu, order, b, x, status);
    return status.code();
  }
};

}  // namespace shoal::op
