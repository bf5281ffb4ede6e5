// A call once it has been checked and broadcast: all that a driver needs.
#pragma once

#include <vector>

#include <shoal/kernel/arguments.hpp>

#include "batch/array.hpp"
#include "batch/operation.hpp"

namespace shoal::detail {

struct Operand : kernel::Operand<max_rank> {
  DType dtype;
  Scatter const* scatter;  ///< from which `table` and `forms` are set, for the back end at hand
};

/// What the operands' extents say of each matrix's.
enum class Sizes : std::uint8_t {
  exact,
  bounded,  ///< each is from 1 up to the operand's
  bounded_or_empty,
};

struct Job {
  Operation const* operation;
  DType dtype;  ///< the type that it computes in; for a product, that of its result
  Offset count;
  int rank;  ///< at least 1
  Offset shape[max_rank];
  int operand_count;
  Operand operands[max_operands];  ///< the inputs, then the outputs
  Operand info;                    ///< whose data is null if the caller wants no statuses

  /// The kinds of status that count as failures. If there are none, the GPU is not waited for.
  int failures;

  kernel::Parameters parameters;

  /// Which matrices of the batch it does, in the back end's memory; or null for all, in order.
  Offset const* numbers;
  Sizes sizes;

  Operand const& output() const { return operands[operation->signature.inputs]; }
};

/// The matrices that failed, numbered as the job numbers them, in any order.
struct Failures {
  std::vector<std::int64_t> indices;
  int kinds = 0;

  void add(Offset index, int kind) {
    indices.push_back(index);
    kinds |= kind;
  }
};

/// The batch's axes, then the rows and the columns.
Array as_array(Job const& job, Operand const& operand);

/// Drops axes of length 1, and merges neighbours that every operand steps through as one.
void simplify_batch(Job& job);

/// The job that converts each element of `from` to its place in `to`, which has the same shape.
Job conversion_job(Array const& from, Array const& to);

/// What a team holds in registers, which follows from which extents are fixed.
enum class Holding : std::uint8_t {
  everything,
  columns,  ///< only the number of rows is fixed
  nothing,
};

struct WorkspaceSize {
  Offset bytes;
  Offset row_bytes;
};

/// What one team needs for one matrix, if an element takes `element_bytes` as the team holds it.
/// Unless `is_exact`, the extents are only bounds.
WorkspaceSize workspace_size(Operation const& operation, Offset rows, Offset cols, int team_size,
                             Holding holding, Offset element_bytes, bool is_exact = true);

}  // namespace shoal::detail
