// Runs an operation on one matrix, with no driver.
#pragma once

#include <shoal/compat/types_only.hpp>
#include <shoal/core/nan.hpp>
#include <shoal/core/status.hpp>
#include <shoal/core/view.hpp>

namespace shoal::front {

/// `op`, with a team and the views of its inputs bound, as a function of those of its outputs. That
/// returns the status, and gives a matrix that fails NaN, as a batched call does.
template <class Op, class Threads, class... Inputs>
SHOAL_FN auto operation(Op op, core::Team<Threads> team, Inputs... inputs) {
  return [=](auto... outputs) {
    int status = core::status_success;
    if constexpr (!types_only) status = op.run(team, inputs..., outputs...);
    team.sync();  // whatever the status, since tiles that are in step may differ in it
    if (core::spoils_results(status, Op::failures)) (core::fill_with_nan(team, outputs), ...);
    return status;
  };
}

template <class Op, class Threads, class... Inputs>
SHOAL_FN auto operation(core::Team<Threads> team, Inputs... inputs) {
  return operation(Op{}, team, inputs...);
}

}  // namespace shoal::front
