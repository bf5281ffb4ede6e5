// The half of `Call` that reads the inputs.
#include <climits>
#include <utility>

#include <shoal/error.hpp>

#include "batch/call.hpp"

namespace shoal::detail {

Call::Call(Operation const& operation, std::span<Array const* const> inputs, Axes axes, bool vector)
    : operation_(&operation), axes_(std::move(axes)), vector_(vector) {
  extent_sources_.fill(-1);
  for (int i = 0; i < signature().inputs; ++i) {
    OperandSpec const& spec = signature().operands[i];
    vector_ |=
        spec.ndim == 2 && signature().extents[spec.extents[1]].optional && inputs[i]->ndim() == 1;
  }

  // As in NumPy, outputs may be left out of the list if all are scalars.
  int const listed = static_cast<int>(axes_.lists.size());
  if (listed > 0 && !axes_.shared && listed != signature().operand_count) {
    bool complete = listed == signature().inputs;
    for (int i = signature().inputs; i < signature().operand_count; ++i) {
      complete &= matrix_ndim(i) == 0;
    }
    if (!complete) {
      refuse("axes needs an entry for each of the ", signature().operand_count,
             " inputs and outputs, but has ", listed);
    }
  }

  for (int i = 0; i < signature().inputs; ++i) {
    bound_[i].array = inputs[i];
    if (inputs[i]->ndim() < matrix_ndim(i)) {
      refuse(name_and_shape(i), ", but needs at least ", matrix_ndim(i),
             matrix_ndim(i) == 1 ? " dimension" : " dimensions");
    }
    bound_[i] = find_axes(i, inputs[i]->ndim());
    bound_[i].array = inputs[i];
    bind_type(i);
    bind_extents(i);
    bind_batch(i);
  }
  finish_extents();
}

int Call::matrix_ndim(int operand) const {
  OperandSpec const& spec = signature().operands[operand];
  bool const lacks_one = vector_ && spec.ndim == 2 && signature().extents[spec.extents[1]].optional;
  return spec.ndim - (lacks_one ? 1 : 0);
}

Call::Bound Call::find_axes(int operand, int ndim) const {
  Bound bound{nullptr, matrix_ndim(operand), {}};
  bound.axes = {ndim - bound.ndim, ndim - 1};
  std::size_t const entry = axes_.shared ? 0 : operand;
  if (entry >= axes_.lists.size()) return bound;

  std::string_view const name = signature().operands[operand].name;
  std::vector<Offset> const& list = axes_.lists[entry];
  int const listed = static_cast<int>(list.size());
  if (listed != (axes_.shared ? 2 : bound.ndim)) {
    refuse("axes must name ", axes_.shared ? 2 : bound.ndim, " axes for ", name, ", but names ",
           listed);
  }
  for (int i = 0; i < bound.ndim; ++i) {
    // A vector counts from the end as a matrix with its batch would, so (-2, -1) changes nothing.
    bool const as_matrix = axes_.shared && bound.ndim == 1 && list[i] < -1;
    Offset const axis = as_matrix ? list[i] + 1 : list[i];
    if (axis < -ndim || axis >= ndim) {
      refuse("axes names axis ", list[i], ", but ", name, " has ", ndim, " dimensions");
    }
    bound.axes[i] = static_cast<int>(axis < 0 ? axis + ndim : axis);
  }
  if (bound.ndim == 2 && bound.axes[0] == bound.axes[1]) {
    refuse("axes names axis ", bound.axes[0], " of ", name, " twice");
  }
  return bound;
}

void Call::bind_type(int input) {
  OperandSpec const& spec = signature().operands[input];
  DType const dtype = bound_[input].array->dtype;
  if (spec.role != Role::index) {
    dtype_ = common_dtype(dtype_, dtype);
  } else if (is_floating(dtype) || dtype == DType::boolean) {
    refuse<TypeError>(spec.name, " must hold integers, but is ", facts(dtype).name);
  }
}

void Call::bind_extents(int input) {
  OperandSpec const& spec = signature().operands[input];
  Bound const& bound = bound_[input];
  for (int axis = 0; axis < spec.ndim; ++axis) {
    Offset const size = axis < bound.ndim ? bound.array->shape[bound.axes[axis]] : 1;
    int const extent = spec.extents[axis];
    int const source = extent_sources_[extent];
    if (size > INT_MAX / 2) {
      refuse(name_and_shape(input), ", but a matrix's longer side is limited to ", INT_MAX / 2);
    }
    if (source < 0) {
      extents_[extent] = size;
      extent_sources_[extent] = input;
    } else if (size != extents_[extent]) {
      if (source == input) refuse(name_and_shape(input), ", but its matrices must be square");
      bool const could_be_vectors = bound.ndim == 2 &&
                                    signature().extents[spec.extents[1]].optional &&
                                    bound.array->shape.back() == extents_[extent];
      char const* const unit = bound.ndim == 1 ? " entries" : (axis == 0 ? " rows" : " columns");
      refuse(name_and_shape(source), ", so ", spec.name, " needs ", extents_[extent], unit,
             ", but ", name_and_shape(input),
             could_be_vectors ? ". For a batch of vectors, pass vector=True." : "");
    }
  }
}

void Call::bind_batch(int input) {
  Bound const& bound = bound_[input];
  Dims own;
  for (int axis = 0; axis < bound.array->ndim(); ++axis) {
    if (!bound.is_matrix_axis(axis)) own.push_back(bound.array->shape[axis]);
  }
  bool const own_is_longer = own.size() > batch_shape_.size();
  Dims merged = own_is_longer ? own : batch_shape_;
  Dims const& shorter = own_is_longer ? batch_shape_ : own;
  for (int axis = 0; axis < shorter.size(); ++axis) {
    Offset& extent = merged[merged.size() - shorter.size() + axis];
    if (extent == 1) {
      extent = shorter[axis];
    } else if (shorter[axis] != 1 && shorter[axis] != extent) {
      refuse(name_and_shape(0), " and ", name_and_shape(input), ", but batches of shape ",
             to_string(batch_shape_), " and ", to_string(own), " do not broadcast");
    }
  }
  batch_shape_ = merged;
}

void Call::finish_extents() {
  OperandSpec const& first = signature().operands[0];
  if (first.ndim < 2) return;
  Offset const shorter = std::min(extents_[first.extents[0]], extents_[first.extents[1]]);
  if (shorter > max_size) {
    refuse(name_and_shape(0), ", but a matrix's shorter side is limited to ", max_size,
           ". Use the array's own library for larger ones.");
  }
  for (int extent = 0; extent < signature().extent_count; ++extent) {
    if (signature().extents[extent].name == "min") extents_[extent] = shorter;
  }
}

std::string Call::name_and_shape(int operand) const {
  return text(signature().operands[operand].name, " is ", to_string(bound_[operand].array->shape));
}

}  // namespace shoal::detail
