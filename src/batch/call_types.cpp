// The part of `Call` that decides the type of each operand.
#include <shoal/error.hpp>

#include "batch/call.hpp"
#include "batch/promotion.hpp"

namespace shoal::detail {

void Call::bind_types() {
  if (operation_->is_product()) return bind_product_types();
  if (operation_->kind == op::Kind::copy) {
    dtypes_[0] = bound_[0].array->dtype;
    dtypes_[1] = dtype_ = asked_.value_or(dtypes_[0]);
    return;
  }
  for (int i = 0; i < signature().inputs; ++i) {
    OperandSpec const& spec = signature().operands[i];
    DType const dtype = bound_[i].array->dtype;
    if (spec.role == Role::index) {
      if (is_floating(dtype) || dtype == DType::boolean) {
        refuse<TypeError>(spec.name, " must hold integers, but is ", facts(dtype).name);
      }
    } else if (spec.role == Role::real && is_complex(dtype)) {
      refuse<TypeError>(spec.name, " must be real, but is ", facts(dtype).name);
    } else if (is_half(dtype)) {
      refuse<TypeError>(spec.name, " is ", facts(dtype).name,
                        ", which only products take. Convert it to float32.");
    } else {
      dtype_ = common_dtype(dtype_, dtype);
    }
  }
  for (int i = 0; i < signature().operand_count; ++i) {
    dtypes_[i] = dtype_for(signature().operands[i].role, dtype_);
  }
}

void Call::bind_product_types() {
  DType const a = bound_[0].array->dtype;
  DType const b = bound_[1].array->dtype;
  if (asked_ && !(can_compute_in(a, *asked_) && can_compute_in(b, *asked_))) {
    refuse<TypeError>("a product of ", facts(a).name, " and ", facts(b).name,
                      " cannot be computed in ", facts(*asked_).name);
  }
  ProductTypes const types = product_types(a, b, asked_);
  dtype_ = types.out;
  dtypes_ = {types.a, types.b, types.out, types.out};
}

/// A gufunc also says what the extents are that only its outputs have.
void Call::bind_gufunc() {
  SmallVector<Value, max_operands> inputs;
  for (int i = 0; i < signature().inputs; ++i) {
    OperandSpec const& spec = signature().operands[i];
    auto const extent = [&](int axis) {
      return axis < spec.ndim ? static_cast<int>(extents_[spec.extents[axis]]) : 1;
    };
    inputs.push_back({extent(0), extent(1), bound_[i].array->dtype});
  }
  Gufunc const& gufunc = (*specialise_)({inputs.begin(), inputs.end()});
  operation_ = &gufunc;
  dtype_ = gufunc.precision();
  for (int i = 0; i < signature().operand_count; ++i) {
    OperandSpec const& spec = signature().operands[i];
    auto const [rows, cols, dtype] = gufunc.operands[i];
    dtypes_[i] = dtype;
    for (int axis = 0; axis < spec.ndim; ++axis) {
      extents_[spec.extents[axis]] = axis == 0 ? rows : cols;
    }
  }
}

void Call::check_terms() const {
  DType const a = dtypes_[0];
  DType const b = dtypes_[1];
  if (operation_->is_product() && is_byte(a) && dtype_ == DType::int32 &&
      extents_[signature().operands[0].extents[1]] > most_exact_terms(a, b)) {
    refuse(name_and_shape(0), ", but int32 could overflow in a sum of over ",
           most_exact_terms(a, b), " products of ", facts(a).name, " and ", facts(b).name,
           ". Ask for an int64 result.");
  }
}

}  // namespace shoal::detail
