#include "cuda/plan.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>
#include <set>
#include <utility>

#include <shoal/error.hpp>

#include "batch/text.hpp"

namespace shoal::cuda {
namespace {

constexpr int warp_size = 32;
constexpr int widest_access = 16;
constexpr int bank_row = 128;  // 32 banks of 4 bytes

/// What each thread should have in flight, for a multiprocessor to keep the memory system busy.
constexpr int bytes_per_thread = 64;

/// Far enough ahead for DRAM to have answered, and a small part of any L2 cache.
constexpr int look_ahead_bytes = 2 << 20;

bool is_staged(Port const& port) { return port.route != Route::direct; }
int matrix_bytes(Port const& port) { return port.rows * port.cols * detail::size_of(port.dtype); }

/// The widest loads that the compiler can use on what one thread reads consecutively.
int access_width(Port const& port, int team_size) {
  int const size = detail::size_of(port.dtype);
  if (team_size == 1) {
    return std::gcd(widest_access, std::gcd(matrix_bytes(port), port.matrix_pitch));
  }
  if (!port.lines_are_rows) return size;
  return std::gcd(widest_access, std::gcd(port.line_pitch, port.matrix_pitch));
}

/// Pads lines and matrices by the least that gives the fewest bank conflicts. Padding must not
/// split a piece, so a line or matrix that is not made of whole pieces gets none.
void choose_pitches(Port& port, int team_size) {
  int const line_bytes = port.line_length * detail::size_of(port.dtype);
  bool const pads_lines = team_size > 1 && line_bytes % port.piece == 0;
  bool const pads_matrices = matrix_bytes(port) % port.piece == 0 && port.slots > 1;
  // Copying by entry writes to every matrix at once, as teams of one thread would read them.
  auto const cost = [&](Port const& candidate) {
    int const copying = port.route == Route::by_entry ? std::gcd(candidate.matrix_pitch, bank_row) /
                                                            detail::size_of(port.dtype)
                                                      : 0;
    return std::pair{bank_passes(candidate, team_size) + copying, candidate.matrix_pitch};
  };

  port.line_pitch = line_bytes;
  port.matrix_pitch = matrix_bytes(port);
  Port trial = port;
  for (int line_pad = 0; line_pad <= (pads_lines ? widest_access : 0); line_pad += port.piece) {
    for (int pad = 0; pad < (pads_matrices ? bank_row : 1); pad += port.piece) {
      trial.line_pitch = line_bytes + line_pad;
      trial.matrix_pitch = port.lines * trial.line_pitch + pad;
      if (cost(trial) < cost(port)) port = trial;
    }
  }
}

void shape_port(Port& port, int matrices, int team_size) {
  port.lines = port.lines_are_rows ? port.rows : port.cols;
  port.line_length = port.lines_are_rows ? port.cols : port.rows;
  port.slots = port.route == Route::broadcast ? 1 : matrices;
  port.piece = port.route == Route::packed
                   ? std::gcd<int>(port.alignment, matrices * matrix_bytes(port))
                   : detail::size_of(port.dtype);
  choose_pitches(port, team_size);
}

/// Lays out shared memory for the plan's `threads` and `matrices`.
void lay_out(Plan& plan) {
  int const team_size = plan.request.tuning.team_size;
  int used = 0;
  auto const take = [&](int bytes) {
    return std::exchange(used, used + core::round_up(bytes, widest_access));
  };

  // An output takes over the slots of an input of its shape: operations must allow for out=a
  // anyway.
  std::vector<Port const*> reusable;
  for (Port& port : plan.ports) {
    if (!is_staged(port)) continue;
    shape_port(port, plan.matrices, team_size);
    auto const twin = std::ranges::find_if(reusable, [&](Port const* input) {
      return port.is_output && input->dtype == port.dtype && input->rows == port.rows &&
             input->cols == port.cols && input->lines_are_rows == port.lines_are_rows &&
             input->line_pitch == port.line_pitch && input->matrix_pitch == port.matrix_pitch;
    });
    if (twin != reusable.end()) {
      port.start = (*twin)->start;
      reusable.erase(twin);
    } else {
      port.start = take(port.slots * port.matrix_pitch);
    }
    if (port.route == Route::by_matrix) {
      port.table = take(port.slots * static_cast<int>(sizeof(char*)));
    }
    if (port.route == Route::broadcast) {
      port.matrix_pitch = 0;
    } else if (!port.is_output) {
      reusable.insert(reusable.begin(), &port);
    }
  }
  plan.workspaces = take(plan.threads / team_size * plan.workspace_bytes);
  plan.shared_bytes = used;
}

struct BlockShape {
  int threads;
  int passes;
};

/// Copying by entry takes one element from each matrix, so the more matrices a block has, the
/// longer the runs of memory that it reads. But several blocks must fit on a multiprocessor.
BlockShape shape_for_entries(Port const& port, int team_size) {
  constexpr unsigned most_bytes = 75 << 10;
  int const size = detail::size_of(port.dtype);
  int const words = core::ceil_div(port.rows, team_size) * port.cols * size / 4;
  bool const is_light = words <= 40 || team_size == warp_size;
  int const most_threads = is_light ? 256 : 128;
  int const wanted = std::max(most_threads / team_size, 64 / size);
  int const room = static_cast<int>(std::bit_floor(most_bytes / matrix_bytes(port)));
  int const threads = std::max(warp_size, std::min(wanted, room) * team_size);
  return {std::min(threads, most_threads), core::ceil_div(threads, most_threads)};
}

BlockShape choose_shape(Plan const& plan) {
  Port const& first = plan.ports[0];
  Tuning const& tuning = plan.request.tuning;
  if (tuning.team_size > warp_size) return {tuning.threads, 1};
  if (first.route == Route::by_entry) return shape_for_entries(first, tuning.team_size);

  if (tuning.team_size > 1) {
    // Matrices of odd sizes make whole 16-byte pieces only in twos or fours.
    int const together = first.route == Route::packed
                             ? widest_access / std::gcd(widest_access, matrix_bytes(first))
                             : 1;
    return {std::max(tuning.threads, together * tuning.team_size), 1};
  }
  int bytes = 0;
  for (Port const& port : plan.ports) {
    if (!port.is_output && is_staged(port) && port.route != Route::broadcast) {
      bytes += matrix_bytes(port);
    }
  }
  return {tuning.threads, bytes == 0 ? 1 : std::clamp(bytes_per_thread / bytes, 1, 8)};
}

}  // namespace

int bank_passes(Port const& port, int team_size) {
  int const width = access_width(port, team_size);
  int const row_pitch = port.lines_are_rows ? port.line_pitch : detail::size_of(port.dtype);
  int const together = bank_row / width;  // threads that one pass can serve
  int passes = 0;
  for (int first = 0; first < warp_size; first += together) {
    std::array<std::set<int>, warp_size> banks;
    for (int thread = first; thread < first + together; ++thread) {
      int const row = std::min(thread % team_size, port.rows - 1);
      int const unit = (thread / team_size * port.matrix_pitch + row * row_pitch) / width;
      banks[unit % together].insert(unit);
    }
    passes += static_cast<int>(std::ranges::max(banks, {}, &std::set<int>::size).size());
  }
  return passes * widest_access / width;
}

Plan make_plan(Request const& request) {
  detail::Signature const& signature = request.operation->signature;
  int const team_size = request.tuning.team_size;
  Plan plan{};
  plan.request = request;
  for (int i = 0; i < signature.operand_count; ++i) {
    plan.ports.push_back({request.ports[i], i >= signature.inputs});
  }
  if (request.in_registers) {
    auto const workspace = workspace_size(request, request.ports[0].rows, request.ports[0].cols);
    plan.row_bytes = static_cast<int>(workspace.row_bytes);
    // An odd number of pieces puts the same place in neighbouring teams' rows in different banks.
    plan.workspace_bytes =
        workspace.bytes == 0 ? 0 : static_cast<int>(workspace.bytes) | widest_access;
  }

  if (request.in_registers && request.rank == 1 && team_size > 1) {
    plan.look_ahead = look_ahead_bytes / matrix_bytes(plan.ports[0]);
  }

  // While the block is too large for the device, give it fewer matrices, and then stage less.
  auto [threads, passes] = choose_shape(plan);
  plan.threads = threads;
  while (true) {
    plan.matrices = plan.threads / team_size * passes;
    lay_out(plan);
    if (plan.shared_bytes <= request.shared_bytes) return plan;
    auto const last_staged = std::find_if(plan.ports.rbegin(), plan.ports.rend(), is_staged);
    if (passes > 1) {
      passes /= 2;
    } else if (plan.threads > std::max(warp_size, team_size)) {
      plan.threads /= 2;
    } else if (last_staged != plan.ports.rend()) {
      last_staged->route = Route::direct;
    } else {
      throw CudaError(detail::text("shoal.", request.operation->name,
                                   ": this GPU has too little shared memory"));
    }
  }
}

}  // namespace shoal::cuda
