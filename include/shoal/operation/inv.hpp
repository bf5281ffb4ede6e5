// The batched inverse.
#pragma once

#include <shoal/algorithm/inverse.hpp>
#include <shoal/operation/operation.hpp>

namespace shoal::op {

struct Inv : Defaults {
  static constexpr char const* name = "inv";
  static constexpr char const* type = "Inv";
  static constexpr char const* signature = "(n,n) a -> (n,n) out";
  static constexpr int failures = core::singular;

  template <class Team, class A, class X>
  SHOAL_FN static auto run(Team team, A a, X x) {
    auto held = load(team, a);
    return invert(held, x).code();
  }
};

}  // namespace shoal::op
