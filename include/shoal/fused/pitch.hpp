// How many entries apart a gufunc puts the rows of a matrix in its workspace, which the host sizes.
#pragma once

#include <shoal/core/extent.hpp>

namespace shoal::fused {

/// For a copy that a team shares. Whole 16-byte pieces allow wide loads, and an odd number of them
/// puts neighbouring rows in different banks.
SHOAL_FN constexpr int exchange_pitch(int cols, int entry_bytes) {
  constexpr int piece = 16;
  if (cols * entry_bytes < piece) return cols;
  return (core::round_up(cols * entry_bytes, piece) | piece) / entry_bytes;
}

/// For a matrix that is too large for registers. An even pitch would put a column into few of a
/// cache's sets.
SHOAL_FN constexpr int slot_pitch(int cols) { return cols | 1; }

}  // namespace shoal::fused
