// The host's half of the GPU driver: launches a job.
#pragma once

#include "batch/job.hpp"
#include "cuda/device.hpp"

namespace shoal::cuda {

/// Runs `job` on `stream`, and waits for it only if it has failures to report.
detail::Failures run(detail::Job const& job, ContextScope const& scope, Stream stream);

}  // namespace shoal::cuda
