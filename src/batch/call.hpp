// Matches a caller's arrays to an operation's signature, as NumPy does for a gufunc: finds the
// matrix axes, checks shapes and types, broadcasts, and lays out the results.
#pragma once

#include <array>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "batch/gufunc.hpp"
#include "batch/job.hpp"
#include "batch/product.hpp"
#include "batch/schedule.hpp"
#include "batch/text.hpp"

namespace shoal::detail {

/// Where the matrix axes are: one list for each operand, or one that all of them share.
struct Axes {
  std::vector<std::vector<Offset>> lists;  ///< if there are none, they are the last axes
  bool shared = false;
};

struct CallOptions {
  /// Whether operands lack the signature's optional columns, whatever their rank.
  bool vector = false;

  /// The type of a product's or a copy's result.
  std::optional<DType> dtype{};

  /// Bit i says that the operation sees the transpose of operand i.
  unsigned transposed = 0;

  kernel::Parameters parameters{};

  /// In place of those two, for a product.
  GemmOptions const* gemm = nullptr;

  /// For a gufunc, whose types and code follow from its inputs.
  Specialiser const* specialise = nullptr;

  /// The entry of each list that the arrays describe, for messages.
  Offset entry = 0;
};

/// It refers to the arrays and options that it is given, which must outlive it.
class Call {
 public:
  Call(Operation const& operation, std::span<Array const* const> inputs, Axes axes = {},
       CallOptions const& options = {});

  Operation const& operation() const { return *operation_; }
  Specialiser const* specialiser() const { return specialise_; }
  Dims const& batch_shape() const { return batch_shape_; }

  /// The type in which the kernel reads or writes an operand.
  DType dtype_of(int operand) const { return dtypes_[operand]; }

  /// Which of an operand's axes has its rows (0) or columns (1) as the caller sees them, or -1.
  int matrix_axis(int operand, int axis) const;

  /// The type and shape of an output, with dense strides that follow the inputs' layout. It is a
  /// list if any operand is. Set the caller's own outputs first.
  Array describe_output(int output) const;

  /// Takes an array that was allocated as `describe_output` said.
  void adopt_output(int output, Array const& array);

  /// These check the caller's own arrays. Set `info` last.
  void set_output(int output, Array const& array);
  void set_info(Array const& array);

  /// Whether an output is the caller's own array, not one that was allocated for this call.
  bool is_callers(int operand) const { return bound_[operand].is_callers; }

  /// How to go through the batch if it is ragged, and otherwise null. The first call checks the
  /// shapes of every entry, so set the caller's own outputs before it.
  Schedule const* schedule() const;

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

  /// Whether an operand is a vector that lacks the signature's rows (0) or columns (1).
  bool lacks(int operand, int axis) const {
    return lacking_[signature().operands[operand].extents[axis]];
  }

  /// Which of the array's axes has the signature's rows (0) or columns (1), or -1 if none does.
  int axis_of(int operand, Bound const& bound, int axis) const;

  bool is_transposed(int operand) const { return (transposed_ >> operand & 1U) != 0; }
  int matrix_ndim(int operand) const;
  Bound find_axes(int operand, int ndim) const;
  void find_vectors(std::span<Array const* const> inputs);
  void bind_types();
  void bind_product_types();
  void bind_gufunc();
  void check_terms() const;
  void bind_extents(int input);
  void bind_batch(int input);
  void finish_extents();
  void check_list(int operand, Array const& list) const;
  Forms check_entry(Offset number) const;
  [[noreturn]] void refuse_counts(std::string_view name, Offset count, std::string_view other_name,
                                  Offset other_count) const;
  std::string name_and_shape(int operand) const;
  std::string output_name(int operand) const;
  Dims output_shape(int operand, Bound const& bound) const;
  Dims model_strides(int operand, Bound const& bound, Dims const& shape) const;
  void check_shape(int operand, Array const& array) const;
  void check_writable(std::string_view name, Array const& array, DType dtype) const;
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
  std::optional<DType> asked_;
  unsigned transposed_;
  kernel::Parameters parameters_;
  GemmOptions const* gemm_;
  Specialiser const* specialise_;
  Offset entry_;
  bool has_lists_ = false;
  DType dtype_ = DType::float32;
  std::array<DType, max_operands> dtypes_{};
  std::array<bool, max_extents> lacking_{};
  Dims batch_shape_;
  int batch_source_ = 0;  ///< the last operand that added to it
  std::array<Offset, max_extents> extents_;
  std::array<int, max_extents> extent_sources_;  ///< the input that set each extent, or -1
  std::array<Bound, max_operands> bound_{};
  Bound info_{};
  mutable std::shared_ptr<Schedule const> schedule_;
};

}  // namespace shoal::detail
