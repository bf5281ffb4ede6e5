// Chooses the team for a gufunc, which nobody has timed.
#pragma once

#include <optional>

#include "batch/gufunc.hpp"
#include "cuda/tuning.hpp"

namespace shoal::cuda {

/// The smallest team whose registers have room for the body. Nothing if none has, or if a block's
/// `shared_bytes` would not hold its workspace.
std::optional<Tuning> find_team(detail::Gufunc const& gufunc, int shared_bytes);

}  // namespace shoal::cuda
