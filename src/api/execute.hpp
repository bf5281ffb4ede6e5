// The one path from a checked call to a driver, which the C++ and Python interfaces share.
#pragma once

#include "api/backend.hpp"

namespace shoal::detail {

/// Runs `call`, whose outputs are all set, and throws if a matrix fails in one of the ways in
/// `raising`: a mask of `core::Failure`, which is 0 for an unchecked call.
void execute(Call const& call, Backend const& backend, int raising);

}  // namespace shoal::detail
