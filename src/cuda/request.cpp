#include "cuda/request.hpp"

#include <algorithm>
#include <cstdlib>

namespace shoal::cuda {
namespace {

using core::Offset;
using detail::Job;
using detail::Operand;

/// Longer streamed extents are left to run time, so that each does not cost a compilation.
constexpr int longest_fixed_stream = 64;

/// Whether the batch is one run of bytes, given that each matrix is.
bool batch_is_packed(Job const& job, Operand const& operand, Offset matrix_bytes) {
  Offset expected = matrix_bytes;
  for (int axis = job.rank - 1; axis >= 0; --axis) {
    if (job.shape[axis] > 1 && operand.batch_strides[axis] != expected) return false;
    expected *= job.shape[axis];
  }
  return true;
}

void choose_route(PortRequest& port, Job const& job, Operand const& operand, int team_size) {
  Offset const size = detail::size_of(operand.dtype);
  port.lines_are_rows = operand.rows == 1 || operand.cols == 1 ||
                        std::abs(operand.col_stride) <= std::abs(operand.row_stride);
  Offset const row_pitch = port.lines_are_rows ? operand.cols * size : size;
  Offset const col_pitch = port.lines_are_rows ? size : operand.rows * size;
  bool const is_dense = (operand.rows == 1 || operand.row_stride == row_pitch) &&
                        (operand.cols == 1 || operand.col_stride == col_pitch);
  auto const is_nearer = [&](int extent, Offset stride) {
    return extent == 1 || std::abs(operand.batch_strides[job.rank - 1]) < std::abs(stride);
  };

  if (is_dense && batch_is_packed(job, operand, size * operand.rows * operand.cols)) {
    port.route = Route::packed;
    auto const address = reinterpret_cast<std::uintptr_t>(operand.data) | 16U;
    port.alignment = address & -address;
  } else if (job.count > 1 && std::all_of(operand.batch_strides, operand.batch_strides + job.rank,
                                          [](Offset stride) { return stride == 0; })) {
    port.route = Route::broadcast;
  } else if (operand.batch_strides[job.rank - 1] != 0 &&
             is_nearer(operand.rows, operand.row_stride) &&
             is_nearer(operand.cols, operand.col_stride)) {
    // Threads that have a matrix each would read this layout coalesced anyway.
    port.route = team_size == 1 ? Route::direct : Route::by_entry;
  } else {
    port.route = Route::by_matrix;
  }
}

}  // namespace

Request make_request(Job const& job, int shared_bytes) {
  detail::Signature const& signature = job.operation->signature;
  int const rows = job.operands[0].rows;
  int const cols = job.operands[0].cols;
  std::optional<Tuning> const tuning =
      rows == 0 || cols == 0 ? std::nullopt
                             : find_tuning(*job.operation, job.dtype, std::max(rows, cols));
  int const row_each = std::clamp(core::round_up(rows, 32), 32, detail::max_size);

  Request request{};
  request.operation = job.operation;
  request.dtype = job.dtype;
  request.in_registers = tuning.has_value();
  request.shared_bytes = shared_bytes - static_shared_bytes;
  request.rank = job.rank;
  request.tuning = tuning.value_or(Tuning{row_each, row_each});

  for (int i = 0; i < job.operand_count; ++i) {
    Operand const& operand = job.operands[i];
    auto const extent = [&](int axis, int value) {
      if (axis >= signature.operands[i].ndim) return 1;
      bool const is_long = signature.is_streamed(i, axis) && value > longest_fixed_stream;
      // Run-time columns are what puts a matrix in memory, and keeps its loops rolled.
      bool const is_held_in_memory =
          !request.in_registers &&
          (axis == 1 ? !signature.is_streamed(i, axis) : value > detail::max_size);
      return value == 0 || is_long || is_held_in_memory ? run_time : value;
    };
    PortRequest& port = request.ports[i];
    port.dtype = operand.dtype;
    port.rows = extent(0, operand.rows);
    port.cols = extent(1, operand.cols);
    if (request.in_registers && port.rows != run_time && port.cols != run_time &&
        detail::size_of(operand.dtype) >= 4) {
      choose_route(port, job, operand, request.tuning.team_size);
    }
  }
  request.global_workspaces =
      !request.in_registers && workspace_size(request, rows, cols).bytes > request.shared_bytes;
  return request;
}

detail::WorkspaceSize workspace_size(Request const& request, int rows, int cols) {
  using detail::Holding;
  Holding const holding =
      request.in_registers
          ? Holding::everything
          : (request.ports[0].rows == run_time ? Holding::nothing : Holding::columns);
  return detail::workspace_size(*request.operation, rows, cols, request.tuning.team_size, holding,
                                detail::size_of(request.dtype));
}

}  // namespace shoal::cuda
