// Runs a gufunc's job on a CPU that has no compiler, by handing Python dense copies of its parts.
#pragma once

#include <nanobind/nanobind.h>

#include "batch/job.hpp"

namespace shoal::python {

/// `evaluate(operands, numbers, statuses)` gets an array of shape (count, rows, cols) for each
/// operand, and the bytes of the job's parameters. It fills the outputs and the statuses.
detail::Failures run_stepwise(detail::Job const& job, nanobind::handle evaluate);

}  // namespace shoal::python
