// What passes between the CPU driver and its kernels, which are built once per instruction set.
#pragma once

#include "batch/job.hpp"

namespace shoal::cpu {

using core::Offset;

/// One thread's share of a job.
struct Task {
  detail::Job const* job;
  char* workspace;
  Offset workspace_bytes;
  detail::Failures* failures;
};

struct Kernel {
  void (*run)(Task const& task, Offset begin, Offset end);
  int lanes;
  bool in_registers;
};

/// Fills `offsets[0, lanes)` with those of matrices [first, first + count), repeating the last.
void find_offsets(detail::Job const& job, detail::Operand const& operand, Offset first, int count,
                  Offset* offsets, int lanes);

/// Acts on the statuses of matrices [first, first + count): writes `info`, replaces spoilt results
/// by NaN, and notes failures.
void record_statuses(Task const& task, Offset first, int count, int const* statuses);

}  // namespace shoal::cpu
