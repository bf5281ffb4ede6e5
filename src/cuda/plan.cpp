#include "cuda/plan.hpp"

#include <algorithm>
#include <functional>
#include <numeric>
#include <utility>

#include <shoal/algorithm/product_by_panels.hpp>
#include <shoal/error.hpp>

#include "batch/text.hpp"
#include "cuda/banks.hpp"
#include "cuda/block_shape.hpp"

namespace shoal::cuda {
namespace {

constexpr int word = 4;

/// Far enough ahead for DRAM to have answered, and a small part of any L2 cache.
constexpr int look_ahead_bytes = 2 << 20;

/// How much of an operand one instruction copies.
void choose_piece(Port& port, int matrices, bool is_product) {
  int const size = detail::size_of(port.dtype);
  int const line_bytes = port.line_length * size;
  port.piece = size;
  port.is_shifted = port.checks_alignment = false;
  if (port.route != Route::packed && (port.route != Route::by_matrix || !port.has_dense_lines)) {
    return;
  }
  port.piece = std::max(size, std::gcd<int>(port.alignment, port.route == Route::packed
                                                                ? matrices * port.matrix_bytes()
                                                                : line_bytes));

  // Matrices of odd sizes can be copied in wider pieces if they keep their places within those.
  // The wider ones are worth their partial ends only to a product, which has no time to spare.
  bool const is_odd = port.is_dense && (size < word ? line_bytes % word != 0
                                                    : port.matrix_bytes() % widest_access != 0);
  bool const is_long = is_product && port.matrix_bytes() >= (port.is_output ? 1024 : 256);
  int const shifted_piece = is_long ? widest_access : (port.is_output ? 0 : word);
  if (is_odd && port.piece < shifted_piece) {
    port.route = Route::by_matrix;
    port.is_shifted = true;
    port.piece = shifted_piece;
  } else {
    port.checks_alignment = port.has_table && port.piece > size;
  }
}

/// Whether a block's one product can be written over its operands, which it has then finished with.
bool overwrites_operands(Plan const& plan) {
  return plan.request.operation->is_product() && plan.matrices == 1 && plan.ports.size() == 3;
}

/// Lays out shared memory for the plan's `threads` and `matrices`.
void lay_out(Plan& plan) {
  int used = 0;
  auto const take = [&](int bytes) {
    return std::exchange(used, used + core::round_up(bytes, widest_access));
  };
  for (int i = 0; i < std::ssize(plan.ports); ++i) {
    Port& port = plan.ports[i];
    if (!port.is_staged()) continue;
    port.lines = port.lines_are_rows ? port.rows : port.cols;
    port.line_length = port.lines_are_rows ? port.cols : port.rows;
    port.slots = port.route == Route::broadcast ? 1 : plan.matrices;
    choose_piece(port, plan.matrices, plan.request.operation->is_product());
    choose_pitches(port, access_to(plan, i));
    if (port.route == Route::by_matrix) {
      port.table = take(port.slots * static_cast<int>(sizeof(char*)));
    }
  }

  // An output takes over the slots of an input of its shape: operations must allow for out=a
  // anyway.
  int const first_slot = used;
  std::vector<Port const*> reusable;
  for (Port& port : plan.ports) {
    if (!port.is_staged()) continue;
    auto const twin = std::ranges::find_if(reusable, [&](Port const* input) {
      return port.is_output && !port.is_shifted && input->dtype == port.dtype &&
             input->rows == port.rows && input->cols == port.cols &&
             input->lines_are_rows == port.lines_are_rows && input->line_pitch == port.line_pitch &&
             input->matrix_pitch == port.matrix_pitch;
    });
    if (twin != reusable.end()) {
      port.start = (*twin)->start;
      reusable.erase(twin);
    } else if (port.is_output && overwrites_operands(plan)) {
      port.start = first_slot;
      take(std::max(first_slot + port.matrix_pitch - used, 0));
    } else {
      port.start = take(port.slots * port.matrix_pitch);
    }
    if (port.route == Route::broadcast) {
      port.matrix_pitch = 0;
    } else if (!port.is_output && !port.is_shifted) {
      reusable.insert(reusable.begin(), &port);
    }
  }
  plan.workspaces = take(plan.threads / plan.team_size * plan.workspace_bytes);
  plan.shared_bytes = used;
}

}  // namespace

int Plan::bytes_loaded() const {
  int bytes = 0;
  for (Port const& port : ports) {
    if (!port.is_output && port.is_staged() && port.route != Route::broadcast) {
      bytes += port.matrix_bytes();
    }
  }
  return bytes;
}

Plan make_plan(Request const& request) {
  detail::Signature const& signature = request.operation->signature;
  Plan plan{};
  plan.request = request;
  if (request.operation->is_product()) plan.tiling = choose_tiling(request);
  int const team_size = plan.team_size =
      request.operation->is_product() ? plan.tiling.team_size() : request.tuning.team_size;
  for (int i = 0; i < signature.operand_count; ++i) {
    Port& port = plan.ports.emplace_back(Port{request.ports[i], i >= signature.inputs});
    // Threads that have a matrix each read this layout coalesced anyway.
    if (port.route == Route::by_entry && team_size == 1) port.route = Route::direct;
  }
  if (plan.tiling.by_panels) {
    plan.workspace_bytes =
        core::product_panel_bytes(plan.tiling.tile_rows(), plan.tiling.tile_cols());
  } else if (request.in_registers) {
    auto const workspace = workspace_size(request, request.ports[0].rows, request.ports[0].cols);
    plan.row_bytes = static_cast<int>(workspace.row_bytes);
    // An odd number of pieces puts the same place in neighbouring teams' rows in different banks.
    plan.workspace_bytes =
        workspace.bytes == 0 ? 0 : static_cast<int>(workspace.bytes) | widest_access;
  }

  if (request.in_registers && request.rank == 1 && !request.has_numbers && team_size > 1) {
    plan.look_ahead =
        look_ahead_bytes / std::max(plan.bytes_loaded(), plan.ports[0].matrix_bytes());
  }

  // While the block is too large for the device, give it fewer matrices, and then stage less.
  auto [threads, passes, sharers] = choose_shape(plan);
  plan.threads = threads;
  plan.sharers = sharers;
  while (true) {
    plan.matrices = plan.threads / team_size / sharers * passes;
    lay_out(plan);
    if (plan.shared_bytes <= request.shared_bytes) return plan;
    auto const last_staged =
        std::find_if(plan.ports.rbegin(), plan.ports.rend(), std::mem_fn(&Port::is_staged));
    if (passes > 1) {
      passes /= 2;
    } else if (plan.threads > std::max(warp_size, team_size)) {
      plan.threads = core::round_up(plan.threads / 2, warp_size);
    } else if (last_staged != plan.ports.rend()) {
      last_staged->route = Route::direct;
    } else {
      throw CudaError(detail::text("shoal.", request.operation->name,
                                   ": this GPU has too little shared memory"));
    }
  }
}

}  // namespace shoal::cuda
