// Matches a caller's arrays to an operation's signature, as NumPy does for a gufunc: finds the
// matrix axes, checks shapes and types, broadcasts, and lays out the results.
#pragma once

#include <array>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "batch/job.hpp"
#include "batch/text.hpp"

namespace shoal::detail {

/// Where the matrix axes are: one list for each operand, or one that all of them share.
struct Axes {
  std::vector<std::vector<Offset>> lists;  ///< if there are none, they are the last axes
  bool shared = false;
};

/// It refers to the arrays that it is given, which must outlive it.
class Call {
 public:
  /// With `vector`, operands lack the signature's optional extent whatever their rank.
  Call(Operation const& operation, std::span<Array const* const> inputs, Axes axes = {},
       bool vector = false);

  Operation const& operation() const { return *operation_; }
  Dims const& batch_shape() const { return batch_shape_; }

  /// The type and shape of an output, with dense strides that follow the inputs' layout.
  Array describe_output(int output) const;

  /// Takes an array that was allocated as `describe_output` said.
  void adopt_output(int output, Array const& array);

  /// These check the caller's own arrays. Set `info` last.
  void set_output(int output, Array const& array);
  void set_info(Array const& array);

  /// Whether an output is the caller's own array, not one that was allocated for this call.
  bool is_callers(int operand) const { return bound_[operand].is_callers; }

  /// The job, once every output is set. Its batch axes are in the order that suits the memory.
  void make_job(Job& job) const;

  /// Renumbers the job's matrices in C order of `batch_shape`, and throws the error that lists
  /// them.
  [[noreturn]] void report(Failures failures) const;

  /// "shoal.inv: " and then `parts`.
  template <class... Parts>
  std::string message(Parts const&... parts) const {
    return text("shoal.", operation_->name, ": ", parts...);
  }

 private:
  struct Bound {
    Array const* array;
    int ndim;                 ///< how many matrix axes it has
    std::array<int, 2> axes;  ///< and where they are
    bool is_callers = false;

    bool is_matrix_axis(int axis) const {
      return (ndim > 0 && axis == axes[0]) || (ndim > 1 && axis == axes[1]);
    }
  };

  Signature const& signature() const { return operation_->signature; }
  int matrix_ndim(int operand) const;
  Bound find_axes(int operand, int ndim) const;
  void bind_type(int input);
  void bind_extents(int input);
  void bind_batch(int input);
  void finish_extents();
  std::string name_and_shape(int operand) const;
  std::string output_name(int operand) const;
  Dims output_shape(int operand, Bound const& bound) const;
  void check_writable(std::string_view name, Array const& array, DType dtype,
                      Dims const& shape) const;
  Dims batch_strides(Bound const& bound) const;
  Bound const* layout_model(int operand) const;
  AxisList batch_order() const;

  template <class Error = std::invalid_argument, class... Parts>
  [[noreturn]] void refuse(Parts const&... parts) const {
    throw Error(message(parts...));
  }

  Operation const* operation_;
  Axes axes_;
  bool vector_;
  DType dtype_ = DType::float32;
  Dims batch_shape_;
  std::array<Offset, max_extents> extents_;
  std::array<int, max_extents> extent_sources_;  ///< the input that set each extent, or -1
  std::array<Bound, max_operands> bound_{};
  Bound info_{};
};

}  // namespace shoal::detail
