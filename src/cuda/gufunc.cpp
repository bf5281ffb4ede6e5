#include "cuda/gufunc.hpp"

#include <algorithm>

#include "cuda/request.hpp"

namespace shoal::cuda {
namespace {

using detail::Gufunc;
using detail::Step;
using detail::Value;

constexpr int largest_team = 64;
constexpr int no_team = 0;

/// The registers that each member needs for a matrix.
int words_of(Value const& value, int team_size) {
  return core::ceil_div(value.rows, team_size) * value.cols *
         core::ceil_div(detail::size_of(value.dtype), 4);
}

/// Likewise, for all that it holds at once.
int peak_words(Gufunc const& gufunc, int team_size) {
  auto const words = [&](Value const& value) { return words_of(value, team_size); };
  int peak = 0;
  for (Step const& step : gufunc.body.steps) {
    int held =
        step.operation == nullptr ? 0 : step.operation->needs.held * words(step.exchanged[0]);
    for (Value const& value : step.live) held += words(value);
    peak = std::max(peak, held);
  }
  return peak;
}

/// The largest of the teams that the body's operations have when they are called alone. Unless it
/// counts `every` one, it leaves out those that one thread can do as well, given the registers.
int team_of_operations(Gufunc const& gufunc, bool every) {
  int largest = 1;
  for (Step const& step : gufunc.body.steps) {
    if (step.operation == nullptr) continue;
    auto const [rows, cols, dtype] = step.exchanged[0];
    if (!every && (step.operation->needs.reach == op::Reach::rows || std::max(rows, cols) <= 4)) {
      continue;
    }
    std::optional<Tuning> const tuning = find_tuning(*step.operation, dtype, rows, cols);
    if (!tuning) return no_team;
    largest = std::max(largest, tuning->team_size);
  }
  return largest;
}

/// A thread has 255 registers, and it is worth using them all to exchange nothing. Some of its
/// inputs need none, since they can wait in shared memory.
bool fits_one_thread(Gufunc const& gufunc) {
  constexpr int most = 200;
  constexpr int most_waiting = 120;
  int inputs = 0;
  for (int i = 0; i < gufunc.signature.inputs; ++i) inputs += words_of(gufunc.operands[i], 1);
  return peak_words(gufunc, 1) <= most + std::min(inputs, most_waiting);
}

int choose_team_size(Gufunc const& gufunc) {
  if (fits_one_thread(gufunc) && team_of_operations(gufunc, /*every=*/false) == 1) return 1;

  // A member cannot have less than a row. What then waits in its stack is still nearer than a
  // workspace would be.
  constexpr int comfortable = 128;
  constexpr int most = 512;
  int size = team_of_operations(gufunc, /*every=*/true);
  if (size == no_team || size > largest_team) return no_team;
  int const enough = std::max(comfortable, peak_words(gufunc, largest_team) * 9 / 8);
  while (peak_words(gufunc, size) > enough) size *= 2;
  return peak_words(gufunc, size) <= most ? size : no_team;
}

}  // namespace

std::optional<Tuning> find_team(Gufunc const& gufunc, int shared_bytes) {
  std::optional<Tuning> const forced = tuning_override();
  if (!forced && gufunc.team_size < 0) gufunc.team_size = choose_team_size(gufunc);
  Tuning const tuning = forced.value_or(Tuning{gufunc.team_size, largest_team});
  if (tuning.team_size == no_team) return std::nullopt;
  detail::WorkspaceSize const workspace = gufunc.workspace_size(
      tuning.team_size, detail::Holding::everything, detail::size_of(gufunc.precision()));
  bool const fits =
      (workspace.bytes + widest_access) * core::ceil_div(warp_size, tuning.team_size) <=
      shared_bytes;
  return fits ? std::optional(tuning) : std::nullopt;
}

}  // namespace shoal::cuda
