// The part of `Call` that reads the inputs' shapes.
#include <climits>
#include <utility>

#include "batch/call.hpp"

namespace shoal::detail {

Call::Call(Operation const& operation, std::span<Array const* const> inputs, Axes axes,
           CallOptions const& options)
    : operation_(&operation),
      axes_(std::move(axes)),
      vector_(options.vector),
      asked_(options.dtype),
      transposed_(options.gemm != nullptr ? options.gemm->transposed() : options.transposed),
      parameters_(options.parameters),
      gemm_(options.gemm),
      specialise_(options.specialise),
      entry_(options.entry) {
  extent_sources_.fill(-1);
  find_vectors(inputs);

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
    if (inputs[i]->is_list) check_list(i, *inputs[i]);
    if (inputs[i]->ndim() < matrix_ndim(i)) {
      refuse(name_and_shape(i), ", but needs at least ", matrix_ndim(i),
             matrix_ndim(i) == 1 ? " dimension" : " dimensions");
    }
    bound_[i] = find_axes(i, inputs[i]->ndim());
    bound_[i].array = inputs[i];
    bind_extents(i);
    bind_batch(i);
  }
  if (has_lists_ && batch_shape_.size() != 1) {
    refuse("a Batch has one batch axis, but another operand's batch is ", to_string(batch_shape_));
  }
  if (specialise_ != nullptr) {
    bind_gufunc();
  } else {
    finish_extents();
    bind_types();
  }
}

void Call::find_vectors(std::span<Array const* const> inputs) {
  for (int i = 0; i < signature().inputs; ++i) {
    has_lists_ |= inputs[i]->is_list;
    OperandSpec const& spec = signature().operands[i];
    bool const is_vector = inputs[i]->ndim() == (inputs[i]->is_list ? 2 : 1);
    for (int axis = 0; spec.ndim == 2 && axis < 2; ++axis) {
      int const extent = spec.extents[axis];
      lacking_[extent] |=
          signature().extents[extent].optional && (is_vector || (vector_ && axis == 1));
    }
  }
}

int Call::matrix_ndim(int operand) const {
  int const ndim = signature().operands[operand].ndim;
  return ndim < 2 ? ndim : ndim - int{lacks(operand, 0)} - int{lacks(operand, 1)};
}

int Call::axis_of(int operand, Bound const& bound, int axis) const {
  if (axis >= signature().operands[operand].ndim || lacks(operand, axis)) return -1;
  if (is_transposed(operand)) return bound.axes[1 - axis];
  return bound.axes[axis == 1 && lacks(operand, 0) ? 0 : axis];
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

void Call::bind_extents(int input) {
  OperandSpec const& spec = signature().operands[input];
  Bound const& bound = bound_[input];
  for (int axis = 0; axis < spec.ndim; ++axis) {
    int const own_axis = axis_of(input, bound, axis);
    Offset const size = own_axis < 0 ? 1 : bound.array->shape[own_axis];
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
      bool const could_be_vectors = bound.ndim == 2 && axis == 0 && !bound.array->is_list &&
                                    signature().extents[spec.extents[1]].optional &&
                                    bound.array->shape.back() == extents_[extent];
      char const* const advice = operation_->is_product()
                                     ? ". For a batch of vectors, use matvec."
                                     : ". For a batch of vectors, pass vector=True.";
      char const* const unit =
          bound.ndim == 1 ? " entries" : (own_axis == bound.axes[0] ? " rows" : " columns");
      refuse(name_and_shape(source), ", so ", spec.name, " needs ", extents_[extent], unit,
             ", but ", name_and_shape(input), could_be_vectors ? advice : "");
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
      if (has_lists_ && merged.size() == 1) {
        refuse_counts(signature().operands[input].name, own[0],
                      signature().operands[batch_source_].name, batch_shape_[0]);
      }
      refuse(name_and_shape(batch_source_), " and ", name_and_shape(input),
             ", but batches of shape ", to_string(batch_shape_), " and ", to_string(own),
             " do not broadcast");
    }
  }
  if (!(merged == batch_shape_)) batch_source_ = input;
  batch_shape_ = merged;
}

void Call::finish_extents() {
  OperandSpec const& first = signature().operands[0];
  if (first.ndim < 2 || operation_->kind != op::Kind::factorisation) return;
  Offset const shorter = std::min(extents_[first.extents[0]], extents_[first.extents[1]]);
  if (shorter > max_size) {
    refuse(name_and_shape(0), ", but a matrix's shorter side is limited to ", max_size,
           ". Use the array's own library for larger ones.");
  }
  for (int extent = 0; extent < signature().extent_count; ++extent) {
    if (extent_sources_[extent] >= 0) continue;
    std::string_view const name = signature().extents[extent].name;
    if (name == "min") extents_[extent] = shorter;
    if (name == "fits") {
      bool const is_tall = extents_[first.extents[0]] > shorter;
      extents_[extent] = is_tall ? extents_[signature().operands[1].extents[1]] : 0;
    }
  }
}

std::string Call::name_and_shape(int operand) const {
  Array const& array = *bound_[operand].array;
  std::string_view const name = signature().operands[operand].name;
  if (!array.is_list) return text(name, " is ", to_string(array.shape));
  return text(name, "[", entry_, "] is ", to_string(array.shape, /*from=*/1));
}

}  // namespace shoal::detail
