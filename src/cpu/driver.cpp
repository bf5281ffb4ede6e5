#include "cpu/driver.hpp"

#include <algorithm>
#include <mutex>
#include <utility>

#include <shoal/shoal.hpp>

#include "batch/gufunc.hpp"
#include "batch/product.hpp"
#include "cpu/convert.hpp"
#include "cpu/instruction_set.hpp"
#include "cpu/memory.hpp"
#include "cpu/product.hpp"
#include "cpu/threads.hpp"

namespace shoal::cpu {
namespace {

using detail::Failures;
using detail::Job;

/// How many matrices take about 50 µs: enough to repay waking a thread, and few enough to balance.
double matrices_per_share(Job const& job) {
  constexpr double work_per_share = 3 << 20;
  double bytes = 1;
  for (int i = 0; i < job.operand_count; ++i) {
    bytes += 1.0 * job.operands[i].rows * job.operands[i].cols * detail::size_of(job.dtype);
  }
  int const shortest =
      std::min({job.operands[0].rows, job.operands[0].cols,
                job.operation->is_product() ? job.operands[1].cols : core::unbounded});
  return work_per_share / (bytes * (4 + shortest / 4.0));
}

/// Slices of a product's rows, or if it has more of those, its columns.
class Slices {
 public:
  Slices(Job const& job, int count)
      : job_(&job), count_(count), of_rows_(job.operands[0].rows >= job.operands[1].cols) {}

  /// Makes `part`, which is a copy of the job, do one slice.
  void select(Job& part, int slice) const {
    for (int i = 0; i < job_->operand_count; ++i) {
      if (i == (of_rows_ ? 1 : 0)) continue;
      detail::Operand const& whole = job_->operands[i];
      Offset const length = of_rows_ ? whole.rows : whole.cols;
      Offset const first = length * slice / count_;
      (of_rows_ ? part.operands[i].rows : part.operands[i].cols) =
          static_cast<int>(length * (slice + 1) / count_ - first);
      part.operands[i].data =
          kernel::displaced(whole.data, first * (of_rows_ ? whole.row_stride : whole.col_stride));
    }
  }

 private:
  Job const* job_;
  int count_;
  bool of_rows_;
};

/// Into how many slices each product is cut, so that a few large ones keep every thread busy. It
/// does not depend on the number of threads, and so neither does the result.
int count_slices(Job const& job) {
  if (!job.operation->is_product()) return 1;
  int const longer = std::max(job.operands[0].rows, job.operands[1].cols);
  return static_cast<int>(
      std::clamp(std::min(0.25 / matrices_per_share(job), 1.0 * longer / block_rows), 1.0, 1024.0));
}

Offset workspace_bytes(Job const& job, Kernel kernel) {
  Offset const element_bytes = Offset{kernel.lanes} * detail::size_of(job.dtype);
  if (!job.operation->is_product()) {
    auto const holding =
        kernel.in_registers ? detail::Holding::everything : detail::Holding::nothing;
    return detail::workspace_size(*job.operation, job.operands[0].rows, job.operands[0].cols, 1,
                                  holding, element_bytes)
        .bytes;
  }
  if (kernel.is_by_rows) return product_workspace_bytes(job);
  Offset entries = 0;
  for (int i = 0; i < job.operand_count; ++i) {
    entries += job.operands[i].rows * (job.operands[i].cols + 1);
  }
  return kernel.in_registers ? 0 : entries * element_bytes;
}

}  // namespace

Offset product_workspace_bytes(Job const& job) {
  auto const [m, n, k] = detail::sizes_of(job);
  int const size = std::max(detail::size_of(job.dtype), 4);
  Offset const rows = std::min(m, block_rows);
  Offset const cols = std::min(n, block_bytes / size);
  Offset const terms = std::min(k, block_terms);
  return 3 * core::round_up<Offset>(
                 std::max({rows * terms, terms * cols, rows * cols}) * size + bytes_together, 64);
}

Failures run(Job const& job) {
  if (auto const* const gufunc = detail::Gufunc::from(*job.operation)) {
    return gufunc->run_on_cpu(job);
  }
  if (job.operation->kind != op::Kind::copy) return run(job, find_kernel(job));
  convert(job);
  return {};
}

Failures run(Job const& job, Kernel kernel) {
  int const slices = count_slices(job);
  Offset const items = job.count * slices;
  auto share = static_cast<Offset>(matrices_per_share(job)) + 1;
  if (!kernel.is_by_rows || share > kernel.lanes) {
    share = core::round_up<Offset>(share, kernel.lanes);
  }
  int const threads = static_cast<int>(std::clamp<Offset>(items / share, 1, get_num_threads()));

  auto const work = [&](auto const& next_range) {
    Stretch stretch;
    stretch.job = &job;
    stretch.workspace_bytes = workspace_bytes(job, kernel);
    Memory const workspace(stretch.workspace_bytes);
    stretch.workspace = workspace.data();
    Failures failures;
    stretch.failures = &failures;
    for (auto range = next_range(); range.first < range.second; range = next_range()) {
      if (slices == 1) {
        run_range(kernel, stretch, range.first, range.second);
        continue;
      }
      Job part = job;
      stretch.job = &part;
      for (Offset item = range.first; item < range.second; ++item) {
        Slices(job, slices).select(part, static_cast<int>(item % slices));
        run_range(kernel, stretch, item / slices, item / slices + 1);
      }
    }
    return failures;
  };
  Offset next = 0;
  if (threads == 1) {
    return work([&] { return std::pair{std::exchange(next, items), items}; });
  }

  // Shares start large, which keeps threads off each other's pages, and shrink towards the end.
  std::mutex mutex;
  Failures failures;
  auto const take_share = [&] {
    std::scoped_lock const lock(mutex);
    Offset const begin = next;
    Offset const size = std::max<Offset>((items - begin) / (2LL * threads * share), 1) * share;
    next = std::min(begin + size, items);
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
