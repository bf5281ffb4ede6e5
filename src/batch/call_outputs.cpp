// The part of `Call` that deals with results: their layout, the job that fills them, and failures.
#include <algorithm>
#include <cstdlib>
#include <utility>

#include <shoal/error.hpp>

#include "batch/call.hpp"
#include "batch/overlap.hpp"
#include "batch/promotion.hpp"

namespace shoal::detail {
namespace {

Dims unravel(Offset index, Dims const& shape) {
  Dims place = shape;
  for (int axis = shape.size() - 1; axis >= 0; --axis) {
    place[axis] = index % shape[axis];
    index /= shape[axis];
  }
  return place;
}

}  // namespace

Dims Call::output_shape(int operand, Bound const& bound) const {
  Dims shape(batch_shape_.size() + bound.ndim, 0);
  int batch_axis = 0;
  for (int axis = 0; axis < shape.size(); ++axis) {
    if (!bound.is_matrix_axis(axis)) shape[axis] = batch_shape_[batch_axis++];
  }
  for (int i = 0; i < 2; ++i) {
    int const axis = axis_of(operand, bound, i);
    if (axis >= 0) shape[axis] = extents_[signature().operands[operand].extents[i]];
  }
  return shape;
}

Dims Call::batch_strides(Bound const& bound) const {
  Dims strides(batch_shape_.size(), 0);
  if (bound.array == nullptr) return strides;
  int batch_axis = strides.size();
  for (int axis = bound.array->ndim() - 1; axis >= 0; --axis) {
    if (bound.is_matrix_axis(axis)) continue;
    strides[--batch_axis] = bound.array->shape[axis] == 1 ? 0 : bound.array->strides[axis];
  }
  return strides;
}

/// The input whose layout an output follows: one that is not broadcast, of its shape if possible.
Call::Bound const* Call::layout_model(int operand) const {
  Bound const* model = nullptr;
  for (int i = 0; i < signature().inputs; ++i) {
    Array const& array = *bound_[i].array;
    Dims const strides = batch_strides(bound_[i]);
    bool whole = true;
    for (int axis = 0; axis < strides.size(); ++axis) {
      whole &= strides[axis] != 0 || batch_shape_[axis] == 1;
    }
    for (int axis = 0; axis < bound_[i].ndim; ++axis) {
      whole &= array.strides[bound_[i].axes[axis]] != 0 || array.shape[bound_[i].axes[axis]] == 1;
    }
    bool const alike = signature().operands[i].extents == signature().operands[operand].extents &&
                       signature().operands[i].ndim == signature().operands[operand].ndim;
    if (whole && (model == nullptr || alike)) model = &bound_[i];
  }
  return model;
}

/// Strides whose order is the one that an output's axes should have in memory.
Dims Call::model_strides(int operand, Bound const& bound, Dims const& shape) const {
  Dims strides(shape.size(), 0);
  Bound const* const model = has_lists_ ? nullptr : layout_model(operand);
  if (model == nullptr) return strides;
  Dims const of_batch = batch_strides(*model);
  int batch_axis = 0;
  for (int axis = 0; axis < shape.size(); ++axis) {
    if (!bound.is_matrix_axis(axis)) strides[axis] = of_batch[batch_axis++];
  }
  for (int i = 0; i < std::min(bound.ndim, model->ndim); ++i) {
    strides[bound.axes[i]] = model->array->strides[model->axes[i]];
  }
  if (operation_->is_product()) {
    // As in NumPy, transposing an operand does not transpose the result.
    Offset outer = 0;
    for (int i = 0; i < model->ndim; ++i) {
      int const axis = model->axes[i];
      if (model->array->shape[axis] > 1) {
        outer = std::max(outer, std::abs(model->array->strides[axis]));
      }
    }
    for (int i = 0; i < bound.ndim; ++i) strides[bound.axes[i]] = outer;
  }
  // An axis of length 1 has no place in memory, so it stays behind the axis before it.
  for (int axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 1) strides[axis] = axis == 0 ? INT64_MAX : strides[axis - 1];
  }
  return strides;
}

int Call::matrix_axis(int operand, int axis) const {
  Bound const bound = operand < signature().inputs
                          ? bound_[operand]
                          : find_axes(operand, batch_shape_.size() + matrix_ndim(operand));
  return is_transposed(operand) ? bound.axes[axis] : axis_of(operand, bound, axis);
}

Array Call::describe_output(int output) const {
  int const operand = signature().inputs + output;
  Bound const bound = find_axes(operand, batch_shape_.size() + matrix_ndim(operand));
  Array array;
  array.dtype = dtypes_[operand];
  array.shape = output_shape(operand, bound);
  array.is_list = has_lists_;
  if (Schedule const* const ragged = schedule(); ragged != nullptr && ragged->results[operand]) {
    array.strides = array.shape;
    array.scatter = ragged->results[operand].get();
    return make_list(entry_of(array, 0), batch_shape_[0], *array.scatter);
  }
  array.strides = dense_strides(array.shape, size_of(array.dtype),
                                axes_by_stride(model_strides(operand, bound, array.shape)));
  return array;
}

void Call::check_shape(int operand, Array const& array) const {
  Dims const shape =
      output_shape(operand, find_axes(operand, batch_shape_.size() + matrix_ndim(operand)));
  if (array.shape == shape) return;
  std::string const name = output_name(operand);
  if (!has_lists_ || array.ndim() != shape.size()) {
    refuse(name, " must be ", to_string(shape), ", but is ", to_string(array.shape));
  }
  if (array.shape[0] != shape[0]) refuse_counts(name, array.shape[0], "the batch", shape[0]);
  refuse(name, "[", entry_, "] must be ", to_string(shape, 1), ", but is ",
         to_string(array.shape, 1));
}

void Call::check_writable(std::string_view name, Array const& array, DType dtype) const {
  if (array.dtype != dtype) {
    refuse<TypeError>(name, " must be ", facts(dtype).name, ", but is ", facts(array.dtype).name);
  }
  if (!array.writable) refuse(name, " is read-only");
  if (array.scatter != nullptr) {
    if (auto const clash = entries_that_overlap(array)) {
      refuse(name, "[", clash->second, "] shares memory with ",
             clash->first == clash->second ? "itself" : text(name, "[", clash->first, "]"),
             ", so they cannot both be written");
    }
  } else if (may_overlap_itself(array)) {
    refuse(name, " has elements that share memory, as in a broadcast view");
  }
  for (int i = signature().inputs; i < signature().operand_count; ++i) {
    if (bound_[i].array != nullptr && may_overlap(array, *bound_[i].array)) {
      refuse(name, " shares memory with ", output_name(i), ", and both are written");
    }
  }
}

std::string Call::output_name(int operand) const {
  std::string_view const name = signature().operands[operand].name;
  return signature().outputs() == 1 ? std::string(name)
                                    : text("out[", operand - signature().inputs, "] (", name, ")");
}

void Call::set_output(int output, Array const& array) {
  int const operand = signature().inputs + output;
  // A product is computed in the type of its output, if that can hold the natural result.
  if (operation_->is_product() && !asked_ && array.dtype != dtype_ &&
      promote(dtype_, array.dtype) == array.dtype) {
    asked_ = array.dtype;
    bind_types();
  }
  if (array.is_list) check_list(operand, array);
  // As in NumPy, a product's operands are broadcast to its output.
  if (operation_->is_product() && array.ndim() >= matrix_ndim(operand) + batch_shape_.size() &&
      (!has_lists_ || array.ndim() == matrix_ndim(operand) + 1)) {
    adopt_output(output, array);
    bind_batch(operand);
    bound_[operand].array = nullptr;
  }
  has_lists_ |= array.is_list && batch_shape_.size() == 1;
  check_shape(operand, array);
  check_writable(output_name(operand), array, dtypes_[operand]);
  adopt_output(output, array);
  bound_[operand].is_callers = true;
}

void Call::adopt_output(int output, Array const& array) {
  int const operand = signature().inputs + output;
  bound_[operand] = find_axes(operand, array.ndim());
  bound_[operand].array = &array;
}

void Call::set_info(Array const& array) {
  if (!(array.shape == batch_shape_)) {
    refuse("info must be ", to_string(batch_shape_), ", but is ", to_string(array.shape));
  }
  if (array.scatter != nullptr) refuse<TypeError>("info must be one array, but is a Batch");
  check_writable("info", array, DType::int32);
  info_.array = &array;
}

/// Goes through the first output, which is never broadcast, in the order of its addresses.
AxisList Call::batch_order() const {
  return axes_by_stride(batch_strides(bound_[signature().outputs() > 0 ? signature().inputs : 0]));
}

void Call::make_job(Job& job) const {
  check_terms();
  AxisList const order = batch_order();
  job.operation = operation_;
  job.dtype = dtype_;
  job.count = element_count(batch_shape_);
  job.rank = order.size();
  job.operand_count = signature().operand_count;
  job.failures = operation_->failures;
  job.parameters = parameters_;
  job.numbers = nullptr;
  job.sizes = Sizes::exact;
  if (operation_->is_product()) set_gemm_options(job, gemm_ != nullptr ? *gemm_ : GemmOptions{});
  for (int axis = 0; axis < job.rank; ++axis) job.shape[axis] = batch_shape_[order[axis]];

  auto const fill = [&](Operand& operand, Bound const& bound, std::array<int, 2> axes) {
    Array const* const array = bound.array;
    auto const extent = [&](int i) { return axes[i] < 0 ? 1 : array->shape[axes[i]]; };
    auto const stride = [&](int i) { return extent(i) > 1 ? array->strides[axes[i]] : 0; };
    operand.table = nullptr;
    operand.forms = nullptr;
    operand.scatter = array != nullptr ? array->scatter : nullptr;
    operand.data = array != nullptr ? array->data : nullptr;
    operand.dtype = array != nullptr ? array->dtype : DType::int32;
    operand.rows = static_cast<int>(extent(0));
    operand.cols = static_cast<int>(extent(1));
    operand.row_stride = stride(0);
    operand.col_stride = stride(1);
    Dims const strides = batch_strides(bound);
    for (int axis = 0; axis < job.rank; ++axis) operand.batch_strides[axis] = strides[order[axis]];
  };
  for (int i = 0; i < job.operand_count; ++i) {
    fill(job.operands[i], bound_[i], {axis_of(i, bound_[i], 0), axis_of(i, bound_[i], 1)});
    Scatter const*& scatter = job.operands[i].scatter;
    if (scatter != nullptr && is_transposed(i)) scatter = &scatter->transposed();
  }
  fill(job.info, info_, {-1, -1});
  simplify_batch(job);
}

void Call::report(Failures failures) const {
  AxisList const order = batch_order();
  Dims const steps = dense_strides(batch_shape_, 1);
  Dims job_shape;
  for (int const axis : order) job_shape.push_back(batch_shape_[axis]);
  for (std::int64_t& index : failures.indices) {
    Dims const place = unravel(index, job_shape);
    index = 0;
    for (int i = 0; i < order.size(); ++i) index += place[i] * steps[order[i]];
  }
  std::ranges::sort(failures.indices);

  std::string const where =
      batch_shape_.empty()
          ? ""
          : text(", first at index ", to_string(unravel(failures.indices[0], batch_shape_)));
  if ((failures.kinds & core::bad_pivots) != 0) {
    if (specialise_ != nullptr) refuse("pivots are out of range", where, ". They count from 0.");
    Offset const size = schedule_ ? check_entry(failures.indices[0])[0].rows : extents_[0];
    refuse("piv has entries outside 0 to ", size - 1, where, ". Pivots count from 0.");
  }
  std::string cause;
  for (auto const& [kind, words] : {std::pair{core::singular, operation_->breakdown},
                                    {core::not_finite, "not finite"},
                                    {core::not_converged, "not converging"}}) {
    if ((failures.kinds & kind) != 0) cause += text(cause.empty() ? "" : " or ", words);
  }
  bool const one = failures.indices.size() == 1;
  std::string const subject = batch_shape_.empty() ? "the matrix"
                                                   : text(failures.indices.size(), " of ",
                                                          element_count(batch_shape_), " matrices");
  std::string const advice = text(". Pass check=False to get NaN for ", one ? "it." : "them.");
  throw LinAlgError(message(subject, one ? " is " : " are ", cause, where, advice),
                    std::move(failures.indices));
}

}  // namespace shoal::detail
