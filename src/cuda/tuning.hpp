// How many threads share a matrix, and how many make a block.
#pragma once

#include <compare>
#include <optional>

#include "batch/operation.hpp"

namespace shoal::cuda {

struct Tuning {
  int team_size;
  int threads;      ///< per block
  int passes = 0;   ///< matrices per team; 0 for as many as keep the memory system busy
  int blocks = 0;   ///< per multiprocessor, which caps the registers; 0 for no cap

  auto operator<=>(Tuning const&) const = default;
};

/// For matrices whose longer side is `size`. Nothing if they are too large for registers.
std::optional<Tuning> find_tuning(detail::Operation const& operation, DType dtype, int size);

/// Makes `find_tuning` return `tuning` on this thread, until it is called with nothing.
/// This is how bench/tune.py tries the candidates for the table.
void override_tuning(std::optional<Tuning> tuning);

}  // namespace shoal::cuda
