// Runs a gufunc's operation on one matrix with a team of ordinary threads, as a GPU's team would.
#pragma once

#include <thread>
#include <vector>

#include "support/host_team.hpp"

namespace shoal::test {

template <class T, int M, int N>
auto dense(void* data) {
  using core::Fixed;
  return core::View<T, Fixed<M>, Fixed<N>, Fixed<N>, Fixed<1>>{
      static_cast<T*>(data), {}, {}, {}, {}};
}

/// Returns the status, or 1000 if the members disagree about it.
template <class Op, int Size, class... Views>
int run_on_team(core::Offset bytes, core::Offset row_bytes, Views... views) {
  Meeting meeting(Size);
  std::vector<char> memory(bytes, -1);  // NaN, for whoever reads what was never written
  std::vector<int> statuses(Size);
  std::vector<std::thread> members;
  for (int rank = 0; rank < Size; ++rank) {
    members.emplace_back([&, rank] {
      core::Workspace workspace(memory.data(), bytes, row_bytes);
      statuses[rank] =
          Op{}.run(core::Team<HostThreads<Size>>{{&meeting, rank}, &workspace}, views...);
    });
  }
  for (std::thread& member : members) member.join();
  return std::ranges::count(statuses, statuses[0]) == Size ? statuses[0] : 1000;
}

}  // namespace shoal::test
