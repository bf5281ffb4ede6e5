#include "cuda/request.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>

#include "batch/builtins.hpp"
#include "batch/product.hpp"
#include "cuda/gufunc.hpp"

namespace shoal::cuda {
namespace {

using core::Offset;
using detail::Job;
using detail::Operand;
using detail::Sizes;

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

std::uint8_t alignment_of(std::uintptr_t bits) { return (bits | 16U) & -(bits | 16U); }

bool is_broadcast(Job const& job, Operand const& operand) {
  return job.count > 1 && std::all_of(operand.batch_strides, operand.batch_strides + job.rank,
                                      [](Offset stride) { return stride == 0; });
}

/// Whether an entry is nearer to that of the next matrix than to the others of its own.
bool is_interleaved(Job const& job, Operand const& operand) {
  Offset const step = std::abs(operand.batch_strides[job.rank - 1]);
  return operand.table == nullptr && job.numbers == nullptr && step != 0 &&
         (operand.rows == 1 || step < std::abs(operand.row_stride)) &&
         (operand.cols == 1 || step < std::abs(operand.col_stride));
}

void choose_lines(PortRequest& port, Operand const& operand) {
  Offset const size = detail::size_of(operand.dtype);
  port.lines_are_rows = operand.rows == 1 || operand.cols == 1 ||
                        std::abs(operand.col_stride) <= std::abs(operand.row_stride);
  port.has_dense_lines = operand.forms == nullptr &&
                         (operand.cols == 1 ||
                          (port.lines_are_rows ? operand.col_stride : operand.row_stride) == size);
  port.is_dense =
      port.has_dense_lines &&
      (operand.rows == 1 || (port.lines_are_rows ? operand.row_stride == operand.cols * size
                                                 : operand.col_stride == operand.rows * size));
}

void choose_route(PortRequest& port, Job const& job, Operand const& operand) {
  Offset const size = detail::size_of(operand.dtype);
  bool const in_order = !port.has_table && job.numbers == nullptr;
  auto bits = reinterpret_cast<std::uintptr_t>(operand.data);

  if (in_order && port.is_dense &&
      batch_is_packed(job, operand, size * operand.rows * operand.cols)) {
    port.route = Route::packed;
    port.alignment = alignment_of(bits);
  } else if (is_broadcast(job, operand)) {
    port.route = Route::broadcast;
  } else if (is_interleaved(job, operand)) {
    port.route = Route::by_entry;
  } else {
    port.route = Route::by_matrix;
    // A table's addresses are taken to be aligned, and the kernel checks them.
    if (port.has_table) bits = 0;
    for (int axis = 0; axis < job.rank && !port.has_table; ++axis) {
      bits |= operand.batch_strides[axis];
    }
    port.alignment =
        alignment_of(bits | (port.lines_are_rows ? operand.row_stride : operand.col_stride));
  }
}

/// What a kernel may know of an extent that has no need to be left to run time.
void describe(int value, Sizes sizes, int least_bound, int& extent, int& bound) {
  if (value == 0 || sizes == Sizes::bounded_or_empty) return;
  if (sizes == Sizes::exact || (value == 1 && least_bound == 1)) {
    extent = value;
  } else {
    bound = static_cast<int>(std::bit_ceil<unsigned>(std::max(value, least_bound)));
  }
}

/// The team for a matrix in memory: a thread for each row, or only a warp if it adds up columns of
/// no great length.
int team_in_memory(Job const& job) {
  op::Reach const reach = job.operation->needs.reach;
  Operand const& first = job.operands[0];
  int const rows = reach == op::Reach::upright ? std::max(first.rows, first.cols) : first.rows;
  int const most = reach != op::Reach::rows && rows <= 2 * warp_size ? warp_size : detail::max_size;
  return job.sizes == Sizes::exact ? std::clamp(core::round_up(rows, warp_size), warp_size, most)
                                   : std::clamp<int>(std::bit_ceil<unsigned>(rows), 4, most);
}

void describe_factorisation(Request& request, Job const& job) {
  detail::Signature const& signature = job.operation->signature;
  int const rows = job.operands[0].rows;
  int const cols = job.operands[0].cols;
  std::optional<Tuning> const tuning = rows == 0 || cols == 0 || !request.is_exact
                                           ? std::nullopt
                                           : find_tuning(*job.operation, job.dtype, rows, cols);
  int const team = team_in_memory(job);
  request.in_registers = tuning.has_value();
  request.tuning = tuning.value_or(Tuning{team, std::max(team, warp_size)});
  bool const fixes_rows = request.in_registers || job.operation->needs.reach == op::Reach::rows;

  for (int i = 0; i < job.operand_count; ++i) {
    Operand const& operand = job.operands[i];
    PortRequest& port = request.ports[i];
    int const ndim = signature.operands[i].ndim;
    if (ndim < 1) {
      port.rows = 1;
    } else if (signature.is_streamed(i, 0)
                   ? operand.rows <= longest_fixed_stream && request.in_registers
                   : fixes_rows && (operand.rows <= detail::max_size || request.in_registers)) {
      describe(operand.rows, job.sizes, team, port.rows, port.most_rows);
    }
    // Run-time columns are what puts a matrix in memory, and keeps its loops rolled. A result
    // that is long both ways is too large to stage.
    if (ndim < 2) {
      port.cols = 1;
    } else if (signature.is_streamed(i, 1)
                   ? operand.cols <= (request.is_exact ? longest_fixed_stream : 1)
                   : request.in_registers &&
                         (i == 0 || std::min(operand.rows, operand.cols) <= longest_fixed_stream)) {
      describe(operand.cols, job.sizes, 1, port.cols, port.most_cols);
    }
  }
}

/// Its source has the sizes in it, so they are fixed even where its matrices are in memory.
void describe_gufunc(Request& request, detail::Gufunc const& gufunc) {
  std::optional<Tuning> const tuning = find_team(gufunc, request.shared_bytes);
  int const row_each = core::round_up(gufunc.longest(), warp_size);
  request.in_registers = tuning.has_value();
  request.tuning = tuning.value_or(Tuning{row_each, row_each});
  for (std::size_t i = 0; i < gufunc.operands.size(); ++i) {
    request.ports[i].rows = gufunc.operands[i].rows;
    request.ports[i].cols = gufunc.operands[i].cols;
  }
}

void describe_product(Request& request, Job const& job) {
  auto const [m, n, k] = detail::sizes_of(job);
  Offset const bytes = (Offset{m} + n) * k * detail::size_of(job.operands[0].dtype);
  bool const is_small = std::max({m, n, k}) <= longest_fixed_stream;
  request.is_interleaved =
      std::max({m, n, k}) > 1 && (is_small || job.count >= 1024) &&
      std::all_of(job.operands, job.operands + job.operand_count, [&](Operand const& operand) {
        return is_interleaved(job, operand) || is_broadcast(job, operand);
      });
  request.in_registers = is_small && !request.is_interleaved && job.sizes == Sizes::exact &&
                         k > 0 && bytes <= request.shared_bytes * 3 / 5;
  request.tuning = tuning_override().value_or(Tuning{});
  // Where every side is long, one kernel serves all sizes.
  if (!request.in_registers && !request.is_interleaved && std::min({m, n, k}) > 32) return;

  for (int i = 0; i < job.operand_count; ++i) {
    Operand const& operand = job.operands[i];
    PortRequest& port = request.ports[i];
    if (operand.rows <= longest_fixed_stream) {
      describe(operand.rows, job.sizes, 1, port.rows, port.most_rows);
    }
    if (operand.cols <= longest_fixed_stream) {
      describe(operand.cols, job.sizes, 1, port.cols, port.most_cols);
    }
  }
}

void describe_copy(Request& request, Job const& job) {
  request.in_registers = job.operation == &detail::builtin_v<op::Convert>;
  request.tuning = request.in_registers ? Tuning{1, 64} : Tuning{32, 128};
  if (!request.in_registers) return;
  for (int i = 0; i < job.operand_count; ++i) request.ports[i].rows = request.ports[i].cols = 1;
}

}  // namespace

Request make_request(Job const& job, int architecture, int shared_bytes) {
  Request request{};
  request.operation = job.operation;
  request.dtype = job.dtype;
  request.architecture = architecture;
  request.shared_bytes = shared_bytes - static_shared_bytes;
  request.rank = job.rank;
  request.is_exact = job.sizes == Sizes::exact;
  request.has_numbers = job.numbers != nullptr;
  if (auto const* const gufunc = detail::Gufunc::from(*job.operation)) {
    describe_gufunc(request, *gufunc);
  } else {
    switch (job.operation->kind) {
      case op::Kind::factorisation: describe_factorisation(request, job); break;
      case op::Kind::product: describe_product(request, job); break;
      case op::Kind::copy: describe_copy(request, job); break;
    }
  }

  bool const is_product = job.operation->is_product();
  for (int i = 0; i < job.operand_count; ++i) {
    Operand const& operand = job.operands[i];
    PortRequest& port = request.ports[i];
    port.dtype = operand.dtype;
    port.has_table = operand.table != nullptr;
    port.has_forms = operand.forms != nullptr;
    bool const is_staged = request.in_registers && port.rows != run_time && port.cols != run_time &&
                           (is_product || detail::size_of(operand.dtype) >= 4);
    if (is_staged || is_product) choose_lines(port, operand);
    if (is_staged) choose_route(port, job, operand);
  }
  // A gufunc's workspace is mostly spare, and would leave room for too few blocks.
  int const blocks = detail::Gufunc::from(*job.operation) != nullptr ? 4 : 1;
  request.global_workspaces =
      !request.in_registers &&
      workspace_size(request, job.operands[0].rows, job.operands[0].cols).bytes *
              request.tuning.threads * blocks >
          Offset{request.shared_bytes} * request.tuning.team_size;
  return request;
}

detail::WorkspaceSize workspace_size(Request const& request, int rows, int cols) {
  using detail::Holding;
  if (request.operation->kind != op::Kind::factorisation) return {};
  PortRequest const& first = request.ports[0];
  bool const is_rolled = (first.rows == run_time && first.most_rows == 0) ||
                         detail::Gufunc::from(*request.operation) != nullptr;
  Holding const holding = request.in_registers ? Holding::everything
                                               : (is_rolled ? Holding::nothing : Holding::columns);
  return detail::workspace_size(*request.operation, rows, cols, request.tuning.team_size, holding,
                                detail::size_of(request.dtype), request.is_exact);
}

}  // namespace shoal::cuda
