// Everything about a job that its kernel depends on. Jobs with equal requests share a kernel.
#pragma once

#include <array>
#include <compare>

#include <shoal/kernel/route.hpp>

#include "batch/job.hpp"
#include "cuda/tuning.hpp"

namespace shoal::cuda {

using kernel::Route;

inline constexpr int warp_size = 32;
inline constexpr int widest_access = 16;

/// An extent that the kernel learns when it is launched.
inline constexpr int run_time = -1;

/// The shared memory that kernels take besides what their plan lays out.
inline constexpr int static_shared_bytes = 128;

struct PortRequest {
  DType dtype{};
  Route route = Route::direct;
  bool lines_are_rows = true;
  bool has_dense_lines = false;
  bool is_dense = false;  ///< whether each matrix is one run of bytes
  bool has_table = false;
  bool has_forms = false;
  std::uint8_t alignment = 0;  ///< of a packed operand's first byte, or else of every line
  int rows = run_time;
  int cols = run_time;
  int most_rows = 0;  ///< a bound on a run-time extent, or 0
  int most_cols = 0;

  int matrix_bytes() const { return rows * cols * detail::size_of(dtype); }

  auto operator<=>(PortRequest const&) const = default;
};

struct Request {
  detail::Operation const* operation;
  DType dtype;
  bool in_registers;  ///< and so of fixed sizes, and staged
  bool is_exact;      ///< whether all its matrices have one shape
  bool global_workspaces;
  bool has_numbers;
  bool is_interleaved;  ///< for a product: whether neighbouring threads take neighbouring matrices
  int architecture;
  int shared_bytes;  ///< the most that a block may use
  int rank;
  Tuning tuning;  ///< for a product, zeros leave it to the plan
  std::array<PortRequest, detail::max_operands> ports;

  auto operator<=>(Request const&) const = default;
};

/// `shared_bytes` is the device's limit for one block.
Request make_request(detail::Job const& job, int architecture, int shared_bytes);

/// One team's workspace.
detail::WorkspaceSize workspace_size(Request const& request, int rows, int cols);

}  // namespace shoal::cuda
