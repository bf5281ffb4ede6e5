// How many threads share a matrix, and how many make a block.
#pragma once

#include <compare>
#include <optional>

#include "batch/operation.hpp"

namespace shoal::cuda {

struct Tuning {
  int team_size;
  int threads;        ///< per block
  int registers = 0;  ///< a cap for each thread, which makes room for more warps; 0 for none

  auto operator<=>(Tuning const&) const = default;
};

struct TuningRow {
  std::string_view operation;
  DType dtype;
  int up_to;
  Tuning tuning;
};

/// Nothing if the matrices are too large for registers.
std::optional<Tuning> find_tuning(detail::Operation const& operation, DType dtype, int rows,
                                  int cols);

/// Makes `find_tuning` return `tuning` on this thread, until it is called with nothing.
/// A team size of 0 holds the matrix in memory. This is how bench/tune.py tries the candidates for
/// the table.
void override_tuning(std::optional<Tuning> tuning);
std::optional<Tuning> tuning_override();

}  // namespace shoal::cuda
