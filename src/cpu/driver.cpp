#include "cpu/driver.hpp"

#include <algorithm>
#include <cstring>
#include <mutex>
#include <utility>

#include <shoal/shoal.hpp>

#include "batch/builtins.hpp"
#include "cpu/instruction_set.hpp"
#include "cpu/memory.hpp"
#include "cpu/threads.hpp"

namespace shoal::cpu {
namespace {

using detail::Failures;
using detail::Job;
using detail::Operand;

/// How many matrices take about 50 µs: enough to repay waking a thread, and few enough to balance.
Offset matrices_per_share(Job const& job, int lanes) {
  constexpr Offset work_per_share = 3 << 20;
  Offset bytes = 1;
  for (int i = 0; i < job.operand_count; ++i) {
    bytes += Offset{job.operands[i].rows} * job.operands[i].cols * detail::size_of(job.dtype);
  }
  Offset const work = bytes * (4 + std::min(job.operands[0].rows, job.operands[0].cols) / 4);
  return core::round_up<Offset>(work_per_share / work + 1, lanes);
}

template <class To, class From>
void convert(Job const& job) {
  Operand const& from = job.operands[0];
  Operand const& to = job.operands[1];
  int const last = job.rank - 1;
  for (Offset first = 0; first < job.count; first += job.shape[last]) {
    char const* const source = from.data + kernel::offset_of(from, job.shape, job.rank, first);
    char* const target = to.data + kernel::offset_of(to, job.shape, job.rank, first);
    for (Offset i = 0; i < job.shape[last]; ++i) {
      From value;
      std::memcpy(&value, source + i * from.batch_strides[last], sizeof value);
      To const converted = op::convert<To>(value);
      std::memcpy(target + i * to.batch_strides[last], &converted, sizeof converted);
    }
  }
}

void convert(Job const& job) {
  detail::visit(job.operands[0].dtype, [&]<class From>(From /*from*/) {
    detail::visit(job.operands[1].dtype, [&]<class To>(To /*to*/) {
      constexpr bool is_wanted = core::is_complex<To> ||
                                 (std::is_floating_point_v<To> && !core::is_complex<From>) ||
                                 (std::is_same_v<To, int> && std::is_integral_v<From>);
      if constexpr (is_wanted) convert<To, From>(job);
    });
  });
}

}  // namespace

Failures run(Job const& job) {
  if (job.operation != &detail::conversion) return run(job, find_kernel(job));
  convert(job);
  return {};
}

Failures run(Job const& job, Kernel kernel) {
  auto const holding = kernel.in_registers ? detail::Holding::everything : detail::Holding::nothing;
  Offset const workspace_bytes =
      detail::workspace_size(*job.operation, job.operands[0].rows, job.operands[0].cols, 1, holding,
                             Offset{kernel.lanes} * detail::size_of(job.dtype))
          .bytes;
  Offset const share = matrices_per_share(job, kernel.lanes);
  int const threads = static_cast<int>(std::clamp<Offset>(job.count / share, 1, get_num_threads()));

  auto const work = [&](auto const& next_range) {
    Memory const workspace(workspace_bytes);
    Failures failures;
    Stretch stretch;
    stretch.job = &job;
    stretch.workspace = workspace.data();
    stretch.workspace_bytes = workspace_bytes;
    stretch.failures = &failures;
    for (auto range = next_range(); range.first < range.second; range = next_range()) {
      run_range(kernel, stretch, range.first, range.second);
    }
    return failures;
  };
  Offset next = 0;
  if (threads == 1) {
    return work([&] { return std::pair{std::exchange(next, job.count), job.count}; });
  }

  // Shares start large, which keeps threads off each other's pages, and shrink towards the end.
  std::mutex mutex;
  Failures failures;
  auto const take_share = [&] {
    std::scoped_lock const lock(mutex);
    Offset const begin = next;
    Offset const size = std::max<Offset>((job.count - begin) / (2LL * threads * share), 1) * share;
    next = std::min(begin + size, job.count);
    return std::pair{begin, next};
  };
  run_in_parallel(threads, [&] {
    Failures const own = work(take_share);
    std::scoped_lock const lock(mutex);
    for (Offset const index : own.indices) failures.add(index, own.kinds);
  });
  return failures;
}

}  // namespace shoal::cpu
