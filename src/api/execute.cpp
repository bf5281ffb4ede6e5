#include "api/execute.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "batch/builtins.hpp"
#include "batch/overlap.hpp"
#include "cuda/stream.hpp"

namespace shoal::detail {
namespace {

/// The CPU's kernels take any address; the GPU's need whole elements to be aligned.
bool is_misaligned(Array const& array, Backend const& backend) {
  return backend.gpu != nullptr && alignment_of(array) < size_of(array.dtype);
}

/// Whether writing `output` could change `input` before it is read. Writing in place is safe.
bool is_at_risk(Array const& input, Array const& output) {
  bool const in_place = input.data == output.data && input.dtype == output.dtype &&
                        input.shape == output.shape && input.strides == output.strides;
  return !in_place && may_overlap(input, output);
}

Array as_bytes(Array array) {
  array.add_axis(size_of(array.dtype), 1);
  array.dtype = DType::uint8;
  return array;
}

/// Copies of inputs that a kernel cannot use as they are.
class Copies {
 public:
  explicit Copies(Backend const& backend) : backend_(&backend) {}

  /// Points `operand` at a private, dense copy of type `dtype`.
  void replace(Job const& job, Operand& operand, DType dtype) {
    Array from = as_array(job, operand);
    for (int axis = 0; axis < job.rank; ++axis) {
      if (from.strides[axis] == 0) from.shape[axis] = 1;  // what is broadcast stays so
    }
    if (is_misaligned(from, *backend_)) {
      Array const aligned = allocate_like(from, from.dtype);
      backend_->run(conversion_job(as_bytes(from), as_bytes(aligned)));
      from = aligned;
    }
    Array const to = allocate_like(from, dtype);
    backend_->run(conversion_job(from, to));

    operand.data = to.data;
    operand.dtype = dtype;
    operand.row_stride = to.strides[job.rank];
    operand.col_stride = to.strides[job.rank + 1];
    for (int axis = 0; axis < job.rank; ++axis) {
      operand.batch_strides[axis] = to.shape[axis] == 1 ? 0 : to.strides[axis];
    }
  }

 private:
  Array allocate_like(Array array, DType dtype) {
    array.dtype = dtype;
    memory_.push_back(backend_->allocate(array));
    return array;
  }

  Backend const* backend_;
  std::vector<Backend::Memory> memory_;
};

void prepare_inputs(Call const& call, Job& job, Backend const& backend, Copies& copies) {
  Signature const& signature = job.operation->signature;
  SmallVector<Array, max_operands + 1> written;
  for (int i = signature.inputs; i < job.operand_count; ++i) {
    if (call.is_callers(i)) written.push_back(as_array(job, job.operands[i]));
  }
  if (job.info.data != nullptr) written.push_back(as_array(job, job.info));
  if (std::ranges::any_of(written,
                          [&](Array const& array) { return is_misaligned(array, backend); })) {
    throw std::invalid_argument(
        call.message("out and info must be aligned to their element size on a GPU"));
  }

  for (int i = 0; i < signature.inputs; ++i) {
    Array const input = as_array(job, job.operands[i]);
    DType const dtype = dtype_for(signature.operands[i].role, job.dtype);
    if (input.dtype != dtype || is_misaligned(input, backend) ||
        std::ranges::any_of(written,
                            [&](Array const& output) { return is_at_risk(input, output); })) {
      copies.replace(job, job.operands[i], dtype);
    }
  }
}

/// Pivots out of range are a wrong argument, so a caller's outputs must be left as they are.
Failures check_pivots(Job job, Backend const& backend) {
  auto const& specs = job.operation->signature.operands;
  job.operands[0] =
      job.operands[std::ranges::find(specs, Role::index, &OperandSpec::role) - specs.begin()];
  job.operand_count = 1;
  job.operation = &builtin_v<op::CheckPivots>;
  job.info.data = nullptr;
  return backend.run(job);
}

}  // namespace

void execute(Call const& call, Backend const& backend, int raising) {
  Job job;
  call.make_job(job);
  job.failures &= raising;
  if (job.failures != 0 && backend.gpu != nullptr && cuda::is_capturing(backend.stream)) {
    throw std::invalid_argument(call.message(
        "checking for failed matrices waits for the GPU, which a CUDA graph capture forbids. Pass "
        "check=False, and info= if you need each matrix's status."));
  }
  auto const is_empty = [](Operand const& operand) {
    return operand.rows == 0 || operand.cols == 0;
  };
  if (job.count == 0 || (job.info.data == nullptr &&
                         std::all_of(job.operands, job.operands + job.operand_count, is_empty))) {
    return;
  }

  Copies copies(backend);
  prepare_inputs(call, job, backend, copies);
  Failures failures;
  bool const writes_to_callers = call.is_callers(job.operand_count - 1) || job.info.data != nullptr;
  if ((job.failures & core::bad_pivots) != 0 && writes_to_callers) {
    failures = check_pivots(job, backend);
  }
  if (failures.kinds == 0) failures = backend.run(job);
  if (failures.kinds != 0) call.report(std::move(failures));
}

}  // namespace shoal::detail
