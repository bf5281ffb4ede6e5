// The C++ interface.
#include <initializer_list>
#include <optional>

#include <shoal/shoal.hpp>

#include "api/execute.hpp"
#include "batch/builtins.hpp"

namespace shoal {
namespace {

using namespace detail;

/// A batch axis, then as many matrix axes as the operand has: the others must have length 1.
Array to_array(Batch const& batch, Operation const& operation, OperandSpec const& spec) {
  auto const refuse = [&](auto const&... parts) {
    throw std::invalid_argument(text("shoal.", operation.name, ": ", spec.name, parts...));
  };
  Dims const shape{batch.count, batch.rows, batch.cols};
  Dims const strides{batch.strides.matrix, batch.strides.row, batch.strides.col};
  if (std::ranges::min(shape) < 0) {
    refuse(" is ", to_string(shape), ", but no extent may be negative");
  }
  if (batch.data == nullptr && element_count(shape) > 0) refuse(" is a null pointer");

  Array array;
  array.data = static_cast<char*>(const_cast<void*>(batch.data));
  array.dtype = batch.dtype;
  array.writable = batch.writable;
  for (int axis = 0; axis < shape.size(); ++axis) {
    if (axis <= spec.ndim) {
      array.add_axis(shape[axis], strides[axis] * size_of(batch.dtype));
    } else if (shape[axis] != 1) {
      refuse(" must hold one ", spec.ndim == 0 ? "number" : "vector", " for each matrix, but is ",
             to_string(shape));
    }
  }
  return array;
}

void run(Operation const& operation, std::initializer_list<Batch const*> batches,
         Options const& options) {
  Signature const& signature = operation.signature;
  Placement placement(operation);
  SmallVector<Array, max_operands> arrays;
  SmallVector<Array const*, max_operands> pointers;
  for (Batch const* const batch : batches) {
    OperandSpec const& spec = signature.operands[arrays.size()];
    arrays.push_back(to_array(*batch, operation, spec));
    pointers.push_back(&arrays.back());
    if (element_count(arrays.back().shape) > 0) {
      placement.add(spec.name, cuda::home_of(batch->data));
    }
  }

  Call call(operation, std::span(pointers.begin(), signature.inputs));
  for (int i = 0; i < signature.outputs(); ++i) call.set_output(i, arrays[signature.inputs + i]);
  Array info;
  if (options.info != nullptr && call.batch_shape()[0] > 0) {
    info = to_array(batch(options.info, call.batch_shape()[0]), operation, {.name = "info"});
    placement.add("info", cuda::home_of(options.info));
    call.set_info(info);
  }

  std::optional<cuda::ContextScope> scope;
  if (auto const& home = placement.home()) scope.emplace(*home);
  execute(call, {scope ? &*scope : nullptr, options.stream}, options.check ? ~0 : 0);
}

}  // namespace

void inv(Batch const& a, Batch const& out, Options const& options) {
  run(builtin_v<op::Inv>, {&a, &out}, options);
}

void solve(Batch const& a, Batch const& b, Batch const& out, Options const& options) {
  run(builtin_v<op::Solve>, {&a, &b, &out}, options);
}

void det(Batch const& a, Batch const& out, Options const& options) {
  run(builtin_v<op::Det>, {&a, &out}, options);
}

void slogdet(Batch const& a, Batch const& sign, Batch const& logabsdet, Options const& options) {
  run(builtin_v<op::Slogdet>, {&a, &sign, &logabsdet}, options);
}

void lu_factor(Batch const& a, Batch const& lu, Batch const& piv, Options const& options) {
  run(builtin_v<op::LuFactor>, {&a, &lu, &piv}, options);
}

void lu_solve(Batch const& lu, Batch const& piv, Batch const& b, Batch const& out, Transpose op,
              Options const& options) {
  constexpr std::array operations{&builtin_v<op::LuSolve<0>>, &builtin_v<op::LuSolve<1>>,
                                  &builtin_v<op::LuSolve<2>>};
  if (op > Transpose::conjugate_transpose) {
    throw std::invalid_argument("shoal.lu_solve: op is not a value of shoal::Transpose");
  }
  run(*operations[static_cast<int>(op)], {&lu, &piv, &b, &out}, options);
}

}  // namespace shoal
