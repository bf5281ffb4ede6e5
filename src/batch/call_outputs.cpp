// The half of `Call` that deals with results: their layout, the job that fills them, and failures.
#include <algorithm>
#include <cstdlib>
#include <utility>

#include <shoal/error.hpp>

#include "batch/call.hpp"
#include "batch/overlap.hpp"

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
  for (int i = 0; i < bound.ndim; ++i) {
    shape[bound.axes[i]] = extents_[signature().operands[operand].extents[i]];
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

Array Call::describe_output(int output) const {
  int const operand = signature().inputs + output;
  Bound const bound = find_axes(operand, batch_shape_.size() + matrix_ndim(operand));
  Array array;
  array.dtype = dtype_for(signature().operands[operand].role, dtype_);
  array.shape = output_shape(operand, bound);

  Dims model_strides(array.ndim(), 0);
  if (Bound const* const model = layout_model(operand)) {
    Dims const strides = batch_strides(*model);
    int batch_axis = 0;
    for (int axis = 0; axis < array.ndim(); ++axis) {
      if (!bound.is_matrix_axis(axis)) model_strides[axis] = strides[batch_axis++];
    }
    for (int i = 0; i < std::min(bound.ndim, model->ndim); ++i) {
      model_strides[bound.axes[i]] = model->array->strides[model->axes[i]];
    }
    // An axis of length 1 has no place in memory, so it stays behind the axis before it.
    for (int axis = 0; axis < array.ndim(); ++axis) {
      if (array.shape[axis] == 1) {
        model_strides[axis] = axis == 0 ? INT64_MAX : model_strides[axis - 1];
      }
    }
  }
  array.strides = dense_strides(array.shape, size_of(array.dtype), axes_by_stride(model_strides));
  return array;
}

void Call::check_writable(std::string_view name, Array const& array, DType dtype,
                          Dims const& shape) const {
  if (array.dtype != dtype) {
    refuse<TypeError>(name, " must be ", facts(dtype).name, ", but is ", facts(array.dtype).name);
  }
  if (!(array.shape == shape)) {
    refuse(name, " must be ", to_string(shape), ", but is ", to_string(array.shape));
  }
  if (!array.writable) refuse(name, " is read-only");
  if (may_overlap_itself(array)) {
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
  return name == "out" ? "out" : text("out[", operand - signature().inputs, "] (", name, ")");
}

void Call::set_output(int output, Array const& array) {
  int const operand = signature().inputs + output;
  Bound const bound = find_axes(operand, batch_shape_.size() + matrix_ndim(operand));
  check_writable(output_name(operand), array, dtype_for(signature().operands[operand].role, dtype_),
                 output_shape(operand, bound));
  adopt_output(output, array);
  bound_[operand].is_callers = true;
}

void Call::adopt_output(int output, Array const& array) {
  int const operand = signature().inputs + output;
  bound_[operand] = find_axes(operand, array.ndim());
  bound_[operand].array = &array;
}

void Call::set_info(Array const& array) {
  check_writable("info", array, DType::int32, batch_shape_);
  info_.array = &array;
}

/// Goes through the first output, which is never broadcast, in the order of its addresses.
AxisList Call::batch_order() const {
  return axes_by_stride(batch_strides(bound_[signature().outputs() > 0 ? signature().inputs : 0]));
}

void Call::make_job(Job& job) const {
  AxisList const order = batch_order();
  job.operation = operation_;
  job.dtype = dtype_;
  job.count = element_count(batch_shape_);
  job.rank = order.size();
  job.operand_count = signature().operand_count;
  job.failures = operation_->failures;
  for (int axis = 0; axis < job.rank; ++axis) job.shape[axis] = batch_shape_[order[axis]];

  auto const fill = [&](Operand& operand, Bound const& bound) {
    Array const* const array = bound.array;
    auto const extent = [&](int i) { return i < bound.ndim ? array->shape[bound.axes[i]] : 1; };
    auto const stride = [&](int i) { return extent(i) > 1 ? array->strides[bound.axes[i]] : 0; };
    operand.data = array != nullptr ? array->data : nullptr;
    operand.dtype = array != nullptr ? array->dtype : DType::int32;
    operand.rows = static_cast<int>(extent(0));
    operand.cols = static_cast<int>(extent(1));
    operand.row_stride = stride(0);
    operand.col_stride = stride(1);
    Dims const strides = batch_strides(bound);
    for (int axis = 0; axis < job.rank; ++axis) operand.batch_strides[axis] = strides[order[axis]];
  };
  for (int i = 0; i < job.operand_count; ++i) fill(job.operands[i], bound_[i]);
  fill(job.info, info_);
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
    refuse("piv has entries outside 0 to ", extents_[0] - 1, where, ". Pivots count from 0.");
  }
  char const* const cause = failures.kinds == core::singular     ? "singular"
                            : failures.kinds == core::not_finite ? "not finite"
                                                                 : "singular or not finite";
  bool const one = failures.indices.size() == 1;
  std::string const subject = batch_shape_.empty() ? "the matrix"
                                                   : text(failures.indices.size(), " of ",
                                                          element_count(batch_shape_), " matrices");
  std::string const advice = text(". Pass check=False to get NaN for ", one ? "it." : "them.");
  throw LinAlgError(message(subject, one ? " is " : " are ", cause, where, advice),
                    std::move(failures.indices));
}

}  // namespace shoal::detail
