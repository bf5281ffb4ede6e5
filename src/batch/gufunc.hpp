// An operation that a user has written, for one set of shapes and types.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "batch/job.hpp"

namespace shoal::detail {

/// A matrix in a gufunc's body.
struct Value {
  int rows;
  int cols;
  DType dtype;
};

/// One thing that a body does, as far as its registers and workspace go. Each of its matrices is
/// taken to be exchanged in some step.
struct Step {
  Operation const* operation;    ///< the library's that it calls, or null
  int raising;                   ///< the kinds of that operation's failures that are the gufunc's
  std::vector<Value> exchanged;  ///< what passes between a team's members: an operation's operands
  std::vector<Value> live;       ///< all that is held meanwhile
};

struct Body {
  std::string source;  ///< defines `op::Gufunc`, given a `fused::Setting`
  std::vector<Step> steps;
  int most_values;  ///< a bound on how many matrices exist at once
};

/// Stands for a gufunc until `CallOptions::specialise` has been given the inputs.
class OpenGufunc : public Operation {
 public:
  OpenGufunc(std::string const& name, std::string const& signature);
  OpenGufunc(OpenGufunc const&) = delete;
  OpenGufunc& operator=(OpenGufunc const&) = delete;
  ~OpenGufunc() = default;

 private:
  explicit OpenGufunc(std::unique_ptr<std::array<std::string, 2> const> texts);

  std::unique_ptr<std::array<std::string, 2> const> texts_;
};

/// Kernels are found by their operation's address, so one that has run must never be destroyed.
class Gufunc : public OpenGufunc {
 public:
  std::vector<Value> const operands;
  Body const body;

  /// The GPU driver's note of the team that it chose.
  mutable std::atomic<int> team_size = -1;

  Gufunc(std::string const& name, std::string const& signature, std::vector<Value> operands,
         DType precision, Body body);
  Gufunc(Gufunc const&) = delete;
  Gufunc& operator=(Gufunc const&) = delete;
  virtual ~Gufunc() = default;

  /// Null for any other operation.
  static Gufunc const* from(Operation const& operation);

  virtual Failures run_on_cpu(Job const& job) const = 0;

  /// float32 or float64.
  DType precision() const { return precision_; }

  /// The longest side of any of its matrices.
  int longest() const { return longest_; }

  /// What one team needs, if a real number takes `real_bytes` as the team holds it. Unless it holds
  /// `everything`, its large matrices are in there too.
  WorkspaceSize workspace_size(int team_size, Holding holding, Offset real_bytes) const;

  /// The source, after a `fused::Setting` that has the C++ types `real` and `threads`.
  std::string source_for(std::string_view real, std::string_view threads, int team_size,
                         Holding holding) const;

 private:
  int slots(Holding holding) const;
  Offset slot_reals(int team_size) const;

  DType precision_;
  int longest_ = 1;
  std::string breakdown_;
};

/// Finds the gufunc for inputs of these shapes and types.
using Specialiser = std::function<Gufunc const&(std::span<Value const> inputs)>;

}  // namespace shoal::detail
