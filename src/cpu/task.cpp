#include "cpu/task.hpp"

#include <algorithm>
#include <cstring>
#include <limits>

namespace shoal::cpu {
namespace {

using detail::Job;
using detail::Operand;

char* locate(Job const& job, Operand const& operand, Offset index) {
  return operand.data + kernel::offset_of(operand, job.shape, job.rank, index);
}

template <class Real>
void fill_with_nan(char* matrix, Operand const& operand) {
  constexpr Real nan = std::numeric_limits<Real>::quiet_NaN();
  Real const parts[] = {nan, nan};
  for (int i = 0; i < operand.rows; ++i) {
    for (int j = 0; j < operand.cols; ++j) {
      char* const entry = matrix + i * operand.row_stride + j * operand.col_stride;
      std::memcpy(entry, parts, detail::is_complex(operand.dtype) ? sizeof parts : sizeof nan);
    }
  }
}

}  // namespace

void find_offsets(Job const& job, Operand const& operand, Offset first, int count, Offset* offsets,
                  int lanes) {
  for (int lane = 0; lane < count; ++lane) {
    offsets[lane] = kernel::offset_of(operand, job.shape, job.rank, first + lane);
  }
  std::fill(offsets + count, offsets + lanes, offsets[count - 1]);
}

void record_statuses(Task const& task, Offset first, int count, int const* statuses) {
  Job const& job = *task.job;
  for (int lane = 0; lane < count; ++lane) {
    int const status = statuses[lane];
    Offset const index = first + lane;
    if (job.info.data != nullptr) std::memcpy(locate(job, job.info, index), &status, sizeof status);
    if ((core::kind_of(status) & job.failures) != 0) task.failures->add(index, core::kind_of(status));
    if (!core::spoils_results(status, job.operation->failures)) continue;
    for (int i = job.operation->signature.inputs; i < job.operand_count; ++i) {
      Operand const& output = job.operands[i];
      if (!detail::is_floating(output.dtype)) continue;
      auto* const fill = detail::is_single(output.dtype) ? fill_with_nan<float> : fill_with_nan<double>;
      fill(locate(job, output, index), output);
    }
  }
}

}  // namespace shoal::cpu
