// The batched matrix exponential.
#pragma once

#include <shoal/algorithm/exponential.hpp>
#include <shoal/operation/operation.hpp>

namespace shoal::op {

struct Expm : Defaults {
  static constexpr char const* name = "expm";
  static constexpr char const* type = "Expm";
  static constexpr char const* signature = "(n,n) a -> (n,n) out";
  static constexpr int failures = core::not_finite;
  static constexpr Needs needs{/*held=*/4, 0, /*columns=*/0, /*column_blocks=*/0, Reach::columns};
  static constexpr int cpu_unrolled_up_to = 4;

  template <class Team, class A, class Out>
  SHOAL_FN static auto run(Team team, A a, Out out) {
    core::Status<typename A::Value> status;
    auto held = load(team, a);
    out.write(core::exponential(held, status));
    return status.code();
  }
};

}  // namespace shoal::op
