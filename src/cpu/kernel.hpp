// The CPU's kernels: one runs an operation on a range of a job, a group of matrices at a time.
// This is compiled for each instruction set, so it must call no inline function that another
// could share: whatever is not a template on the vector type has to be forced inline.
#pragma once

#include <type_traits>
#include <utility>

#include "cpu/lane_view.hpp"
#include "cpu/task.hpp"

namespace shoal::cpu {

/// Walks through one operand. `N` is every unstreamed extent, or 0 if they are known at run time.
template <class Op, class T, int N, int Position>
class Cursor {
  static constexpr detail::Signature signature{Op::signature};
  static constexpr detail::Role role = signature.operands[Position].role;
  static constexpr int ndim = signature.operands[Position].ndim;
  static constexpr int lanes = core::Traits<T>::lanes;

  template <int Axis>
  using Extent = std::conditional_t<Axis >= ndim, Fixed<1>,
      std::conditional_t<N == 0, int, Fixed<signature.is_streamed(Position, Axis) ? 1 : N>>>;
  using Value = std::conditional_t<role == detail::Role::index, core::IndexOf<T>,
                                   std::conditional_t<role == detail::Role::real, core::RealOf<T>, T>>;
  using Number = std::conditional_t<role == detail::Role::index, int, typename core::Traits<T>::Base>;

 public:
  SHOAL_FN explicit Cursor(detail::Job const& job)
      : job_(job), operand_(job.operands[Position]), step_(operand_.batch_strides[job.rank - 1]) {
    for (int lane = 0; lane < lanes; ++lane) even_offsets_[lane] = lane * step_;
  }

  /// Matrices [first, first + count). Lanes beyond `count` repeat the last of them.
  SHOAL_FN LaneView<Value, Number, Extent<0>, Extent<1>> view(Offset first, int count, bool even) {
    Group group{operand_.data + offset(first), even_offsets_, step_};
    if (!even) group = scattered(first, count);
    return {group, extent<Extent<0>>(operand_.rows), extent<Extent<1>>(operand_.cols),
            operand_.row_stride, operand_.col_stride};
  }

 private:
  template <class Type>
  SHOAL_FN static Type extent(int value) {
    if constexpr (core::is_fixed<Type>) {
      return {};
    } else {
      return value;
    }
  }

  SHOAL_FN Offset offset(Offset index) const {
    return job_.rank == 1 ? index * step_ : kernel::offset_of(operand_, job_.shape, job_.rank, index);
  }

  SHOAL_FN Group scattered(Offset first, int count) {
    find_offsets(job_, operand_, first, count, offsets_, lanes);
    return {operand_.data, offsets_, Group::uneven};
  }

  detail::Job const& job_;
  detail::Operand const& operand_;
  Offset step_;
  Offset even_offsets_[lanes];
  Offset offsets_[lanes];
};

template <class Op, class T, class... Cursors>
SHOAL_FN void run_groups(Task const& task, Offset begin, Offset end, Cursors... cursors) {
  constexpr int lanes = core::Traits<T>::lanes;
  detail::Job const& job = *task.job;
  Offset const innermost = job.shape[job.rank - 1];
  for (Offset first = begin; first < end; first += lanes) {
    int const count = end - first < lanes ? static_cast<int>(end - first) : lanes;
    bool const even = count == lanes && (job.rank == 1 || first % innermost + lanes <= innermost);
    core::Workspace workspace(task.workspace, task.workspace_bytes, 0);
    core::Team<core::OneThread> const team{{}, &workspace};
    auto const status = Op::run(team, cursors.view(first, count, even)...);
    if (job.info.data != nullptr || core::any(status != 0)) {
      int statuses[lane_count<decltype(status)>];
      store_unaligned(statuses, __builtin_convertvector(status, Lanes<int, sizeof statuses>));
      record_statuses(task, first, count, statuses);
    }
  }
}

template <class Op, class T, int N, int... Positions>
[[gnu::flatten]] void run_range(Task const& task, Offset begin, Offset end) {
  run_groups<Op, T>(task, begin, end, Cursor<Op, T, N, Positions>(*task.job)...);
}

/// The kernel of `Op` for N x N matrices in registers, or if N is 0, for any shape in memory.
template <class Op, class T, int N>
inline constexpr Kernel kernel_for = []<int... Positions>(std::integer_sequence<int, Positions...>) {
  return Kernel{run_range<Op, T, N, Positions...>, core::Traits<T>::lanes, N != 0};
}(std::make_integer_sequence<int, detail::Signature(Op::signature).operand_count>{});

}  // namespace shoal::cpu
