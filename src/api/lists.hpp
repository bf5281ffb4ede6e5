// Runs a job whose operands may be scattered, or of several sizes.
#pragma once

#include "api/backend.hpp"
#include "batch/gufunc.hpp"

namespace shoal::detail {

/// `schedule` is null unless the job is ragged. Failures are numbered as the batch is.
Failures run_with_lists(Job& job, Schedule const* schedule, Backend const& backend,
                        Specialiser const* specialise = nullptr);

}  // namespace shoal::detail
