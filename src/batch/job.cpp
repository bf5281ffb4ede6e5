#include "batch/job.hpp"

#include <algorithm>

#include "batch/builtins.hpp"
#include "batch/gufunc.hpp"

namespace shoal::detail {

Array as_array(Job const& job, Operand const& operand) {
  Array array;
  array.data = operand.data;
  array.dtype = operand.dtype;
  array.scatter = operand.scatter;
  array.is_list = operand.scatter != nullptr;
  for (int axis = 0; axis < job.rank; ++axis) {
    array.add_axis(job.shape[axis], operand.batch_strides[axis]);
  }
  array.add_axis(operand.rows, operand.row_stride);
  array.add_axis(operand.cols, operand.col_stride);
  return array;
}

void simplify_batch(Job& job) {
  SmallVector<Offset*, max_operands + 1> strides{job.info.batch_strides};
  for (int i = 0; i < job.operand_count; ++i) strides.push_back(job.operands[i].batch_strides);

  int rank = 0;
  for (int axis = 0; axis < job.rank; ++axis) {
    Offset const extent = job.shape[axis];
    if (extent == 1) continue;
    auto const continues = [&](Offset const* of) { return of[rank - 1] == of[axis] * extent; };
    if (rank > 0 && std::ranges::all_of(strides, continues)) {
      job.shape[rank - 1] *= extent;
    } else {
      job.shape[rank++] = extent;
    }
    for (Offset* const of : strides) of[rank - 1] = of[axis];
  }
  if (rank == 0) {
    job.shape[rank++] = 1;
    for (Offset* const of : strides) of[0] = 0;
  }
  job.rank = rank;
}

Job conversion_job(Array const& from, Array const& to) {
  Job job{};
  job.operation = &builtin_v<op::Convert>;
  job.dtype = to.dtype;
  job.count = element_count(to.shape);
  job.rank = to.ndim();
  std::ranges::copy(to.shape, job.shape);
  for (Array const* const array : {&from, &to}) {
    Operand& operand = job.operands[job.operand_count++];
    operand.data = array->data;
    operand.dtype = array->dtype;
    operand.rows = operand.cols = 1;
    std::ranges::copy(array->strides, operand.batch_strides);
  }
  simplify_batch(job);
  return job;
}

WorkspaceSize workspace_size(Operation const& operation, Offset rows, Offset cols, int team_size,
                             Holding holding, Offset element_bytes, bool is_exact) {
  if (Gufunc const* const gufunc = Gufunc::from(operation)) {
    return gufunc->workspace_size(team_size, holding, element_bytes);
  }
  auto const bytes = [&](Offset elements) {
    return core::round_up(elements * element_bytes, core::Workspace::alignment);
  };
  op::Needs const& needs = operation.needs;
  if (needs.scratch > 0) rows = cols = std::max(rows, cols);  // it may transpose
  bool const is_upright = needs.reach == op::Reach::upright;
  if (is_upright && rows < cols) std::swap(rows, cols);
  int const block_width = core::column_block_width(team_size == 1);
  // An odd number of 16-byte pieces keeps the same column of neighbouring rows in different banks.
  Offset const row_bytes = team_size == 1 ? 0 : bytes(std::max<Offset>(cols, block_width)) | 16;

  Offset total =
      core::Workspace::buffered_rows * row_bytes + needs.scratch * bytes(rows * (cols + 1));
  auto const column_of = [&](Offset length) {
    return bytes(core::round_up<Offset>(std::max<Offset>(length, 1), team_size));
  };
  Offset const column = column_of(rows);
  if (holding == Holding::columns && needs.scratch == 0) {
    // The swaps of a row order are as long as the shorter side, and so are not in registers.
    total += column * needs.held * cols +
             needs.columns * core::round_up<Offset>(rows, team_size) * Offset{sizeof(int)};
  } else if (holding != Holding::everything) {
    Offset const of_matrices = is_upright && (rows != cols || !is_exact)
                                   ? 2 * column + needs.held * column_of(cols)
                                   : needs.held * column;
    total += of_matrices * (cols + 1) +
             column * (needs.column_blocks * (block_width + 1) + needs.columns);
  }
  return {total, row_bytes};
}

}  // namespace shoal::detail
