// Starts a host team's threads, and chooses the teams that the algorithms are compiled for.
#include "support/host_team.hpp"

#include <gtest/gtest.h>

#include <cstring>
#include <thread>

#include "support/jobs.hpp"

namespace shoal::test {

Outcome HostTeam::run(detail::Operation const& operation, std::vector<Matrix> const& inputs,
                      bool in_place) const {
  std::vector<std::vector<Matrix>> batches;
  batches.reserve(inputs.size());
  for (Matrix const& input : inputs) batches.push_back({input});
  StoredJob const stored(operation, dtype, batches);
  detail::Job job = stored.job();
  if (in_place) {
    detail::Operand& input = job.operands[inputs.size() - 1];
    char* const output = job.operands[inputs.size()].data;
    std::memcpy(output, input.data, inputs.back().entries.size() * detail::size_of(dtype));
    input.data = output;
  }

  // All ones is NaN, so a result that depends on memory that was never written shows it.
  constexpr int guard = 256;
  constexpr char filler = '\xff';
  detail::WorkspaceSize const needed = detail::workspace_size(
      operation, inputs[0].rows, inputs[0].cols, size, holding, detail::size_of(dtype));
  std::vector<char> memory(guard + needed.bytes + guard, filler);

  Meeting meeting(size);
  std::vector<int> statuses(size);
  std::vector<std::thread> threads;
  threads.reserve(size);
  for (int rank = 0; rank < size; ++rank) {
    threads.emplace_back([&, rank] {
      core::Workspace const workspace(memory.data() + guard, needed.bytes, needed.row_bytes);
      statuses[rank] = members.at(&operation)(job, meeting, rank, workspace);
    });
  }
  for (std::thread& thread : threads) thread.join();

  EXPECT_EQ(statuses, std::vector(size, statuses[0]));
  EXPECT_EQ(std::count(memory.begin(), memory.begin() + guard, filler), guard);
  EXPECT_EQ(std::count(memory.end() - guard, memory.end(), filler), guard);
  Outcome outcome{statuses[0], {}};
  for (int i = 0; i < operation.signature.outputs(); ++i) {
    outcome.outputs.push_back(stored.output(i)[0]);
  }
  return outcome;
}

std::ostream& operator<<(std::ostream& stream, HostTeam const& team) {
  stream << detail::facts(team.dtype).name << "_team_of_" << team.size << '_';
  if (team.holding == detail::Holding::nothing) return stream << "any_size";
  stream << team.rows << 'x' << team.cols;
  return stream << (team.holding == detail::Holding::columns ? "_in_memory" : "");
}

namespace {

using Complex64 = core::Complex<float>;
using Complex128 = core::Complex<double>;
using enum detail::Holding;

template <class T, int Size, detail::Holding Held, int N = any_extent, int K = any_extent>
HostTeam square() {
  return make_team<T, Size, Held, N, N, K>(
      op::Table<op::Inv, op::Solve, op::Det, op::Slogdet, op::LuFactor, op::LuSolve<0>,
                op::LuSolve<1>, op::LuSolve<2>, op::CheckPivots, op::Cholesky, op::SolvePositive,
                op::ChoSolve, op::SolveTriangular<true>, op::SolveTriangular<false>>{});
}

template <class T, int Size, detail::Holding Held, int M = any_extent, int N = any_extent>
HostTeam rectangular() {
  return make_team<T, Size, Held, M, N, any_extent>(op::Table<op::LuFactor>{});
}

}  // namespace

std::vector<HostTeam> teams_for_square_matrices() {
  return {
      square<float, 2, everything, 5, 1>(),       // a panel and a column, and one spare row
      square<double, 4, everything, 9>(),         // three spare rows
      square<Complex64, 4, everything, 13, 6>(),  // a block and a half of right-hand sides
      square<Complex128, 2, everything, 8, 3>(),  // nothing left over
      square<double, 4, everything, 3, 1>(),      // less than a panel, and a member with no row
      square<float, 1, everything, 4, 1>(),
      square<double, 1, everything, 5>(),
      square<float, 4, columns, 14, 1>(),
      square<Complex128, 2, columns, 7>(),
      square<float, 4, nothing>(),
      square<Complex128, 2, nothing>(),
      square<float, 1, nothing>(),
      square<double, 1, nothing>(),
      square<Complex128, 1, nothing>(),
  };
}

std::vector<HostTeam> teams_for_rectangular_matrices() {
  return {
      rectangular<float, 4, everything, 13, 5>(),
      rectangular<double, 2, everything, 5, 9>(),
      rectangular<Complex64, 2, everything, 9, 4>(),
      rectangular<double, 1, everything, 3, 5>(),
      rectangular<float, 4, columns, 6, 11>(),
      rectangular<double, 2, columns, 11, 6>(),
      rectangular<float, 4, nothing>(),
      rectangular<Complex128, 2, nothing>(),
      rectangular<double, 1, nothing>(),
  };
}

}  // namespace shoal::test
