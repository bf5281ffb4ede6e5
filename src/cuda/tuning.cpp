#include "cuda/tuning.hpp"

#include <algorithm>
#include <utility>

#include "cuda/tuning_table.hpp"

namespace shoal::cuda {
namespace {

thread_local std::optional<Tuning> forced;

/// The registers that hold one member's share of an operation's matrices.
int words_held(op::Needs const& needs, DType dtype, int rows, int cols, int team) {
  int const size = detail::size_of(dtype) / 4;
  if (rows == cols) return core::ceil_div(rows, team) * cols * needs.held * size;
  if (needs.reach != op::Reach::upright) return core::ceil_div(rows, team) * (cols + 4) * size;
  if (rows < cols) std::swap(rows, cols);
  return (core::ceil_div(rows, team) * 2 * (cols + 1) +
          core::ceil_div(cols, team) * needs.held * cols) *
         size;
}

/// For what has not been measured: the smallest team that has room in its registers.
std::optional<Tuning> estimate(op::Needs const& needs, DType dtype, int rows, int cols) {
  constexpr int comfortable = 96;
  constexpr int most = 192;
  bool const adds_columns = needs.reach != op::Reach::rows;
  int const largest_team = adds_columns ? 32 : 64;
  if (std::min(rows, cols) > 64 || std::max(rows, cols) > detail::max_size) return {};
  int const dealt = needs.reach == op::Reach::upright ? std::max(rows, cols) : rows;
  int team = 1;
  auto const words = [&] { return words_held(needs, dtype, rows, cols, team); };
  while (team < std::min(dealt, largest_team) && words() > comfortable) team *= 2;
  if (words() > most) return std::nullopt;
  return Tuning{team, adds_columns && team > 1 ? 32 : 64};
}

}  // namespace

std::optional<Tuning> find_tuning(detail::Operation const& operation, DType dtype, int rows,
                                  int cols) {
  if (forced) return forced->team_size == 0 ? std::nullopt : forced;
  // A square's team also suits what fits inside it, unless the columns are added up.
  bool const is_covered = rows == cols || operation.needs.reach == op::Reach::rows;
  bool measured = false;
  for (TuningRow const& row : tuning_table) {
    if (!is_covered || row.dtype != dtype || row.operation != operation.tuned_as) continue;
    if (std::max(rows, cols) <= row.up_to) return row.tuning;
    measured = true;
  }
  return measured ? std::nullopt : estimate(operation.needs, dtype, rows, cols);
}

void override_tuning(std::optional<Tuning> tuning) { forced = tuning; }
std::optional<Tuning> tuning_override() { return forced; }

}  // namespace shoal::cuda
