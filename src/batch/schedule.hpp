// The order in which to do a ragged call's matrices, so that those of one size come together.
// Working it out takes a pass over the batch, so it is kept for later calls on the same sizes.
#pragma once

#include <array>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "batch/operation.hpp"
#include "batch/scatter.hpp"

namespace shoal::detail {

/// Each operand's form, for one matrix of a call.
using Forms = std::array<Form, max_operands>;

struct Schedule {
  /// Places [first, first + count) in `numbers`.
  struct Run {
    Offset first;
    Offset count;
  };

  /// Groups whose sides are within the same powers of two, and which can share a GPU kernel.
  struct SizeClass : Run {
    Forms largest;
    bool has_empty;  ///< whether any extent of any matrix is 0
  };

  Mirrored<Offset> numbers;
  std::vector<Run> groups;  ///< of matrices for which every operand has one form
  std::vector<SizeClass> classes;

  /// For each result that is to be allocated and is ragged, where its matrices go.
  std::array<std::shared_ptr<Scatter const>, max_operands> results;
};

struct RaggedCall {
  Operation const* operation;
  Offset count;
  std::array<unsigned, 2> options;  ///< what changes the shapes' meaning: `vector`, `transposed`

  /// One for each operand: null for a result that is to be allocated.
  std::span<Array const* const> arrays;
  std::span<DType const> dtypes;

  /// Checks the shapes of the matrices that have a given number, and returns every operand's form.
  std::function<Forms(Offset)> check;
};

/// It calls `check` for the first matrix of each group, in the batch's order.
std::shared_ptr<Schedule const> find_schedule(RaggedCall const& call);

/// Drops the schedules whose batches are gone, but for the latest few.
void forget_unused_schedules();

}  // namespace shoal::detail
