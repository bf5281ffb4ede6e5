#include "api/execute.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "api/lists.hpp"
#include "batch/builtins.hpp"
#include "batch/overlap.hpp"
#include "cuda/stream.hpp"

namespace shoal::detail {
namespace {

/// The CPU's kernels take any address; the GPU's need whole elements to be aligned.
bool is_misaligned(Array const& array, Backend const& backend) {
  return backend.gpu != nullptr && alignment_of(array) < size_of(array.dtype);
}

/// Whether two arrays are the same elements of the same memory.
bool are_the_same(Array const& a, Array const& b) {
  bool const same_table =
      a.scatter == b.scatter ||
      (a.scatter != nullptr && b.scatter != nullptr && a.scatter->callers_table != nullptr &&
       a.scatter->callers_table == b.scatter->callers_table);
  return same_table && a.data == b.data && a.dtype == b.dtype && a.shape == b.shape &&
         a.strides == b.strides;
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
    Array const to = from.scatter != nullptr ? gather(from, dtype) : convert(from, dtype);

    operand.scatter = to.scatter;
    operand.data = to.data;
    operand.dtype = dtype;
    operand.row_stride = to.strides[job.rank];
    operand.col_stride = to.strides[job.rank + 1];
    for (int axis = 0; axis < job.rank; ++axis) {
      operand.batch_strides[axis] = to.shape[axis] == 1 ? 0 : to.strides[axis];
    }
  }

 private:
  Array convert(Array from, DType dtype) {
    if (is_misaligned(from, *backend_)) {
      Array const aligned = allocate_like(from, from.dtype);
      backend_->run(conversion_job(as_bytes(from), as_bytes(aligned)));
      from = aligned;
    }
    Array const to = allocate_like(from, dtype);
    backend_->run(conversion_job(from, to));
    return to;
  }

  Array gather(Array const& from, DType dtype) {
    Call call(builtin_v<op::Gather>, std::array{&from}, {}, {.dtype = dtype});
    Array to = call.describe_output(0);
    memory_.push_back(backend_->allocate(to));
    if (to.scatter != nullptr) scatters_.push_back(to.scatter->shared_from_this());
    call.adopt_output(0, to);
    execute(call, *backend_, 0);
    return to;
  }

  Array allocate_like(Array array, DType dtype) {
    array.dtype = dtype;
    array.strides = dense_strides(array.shape, size_of(dtype));
    memory_.push_back(backend_->allocate(array));
    return array;
  }

  Backend const* backend_;
  std::vector<Backend::Memory> memory_;
  std::vector<std::shared_ptr<Scatter const>> scatters_;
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
    DType const dtype = call.dtype_of(i);
    // A product reads each entry of a and b many times, but anything else can be done in place.
    bool const can_be_in_place = !job.operation->is_product() || i >= 2;
    auto const spoils_input = [&](Array const& output) {
      return !(can_be_in_place && are_the_same(input, output)) && may_overlap(input, output);
    };
    if (input.dtype != dtype || is_misaligned(input, backend) ||
        std::ranges::any_of(written, spoils_input)) {
      copies.replace(job, job.operands[i], dtype);
    }
  }
}

/// Pivots out of range are a wrong argument, so a caller's outputs must be left as they are.
Failures check_pivots(Job job, Schedule const* schedule, Backend const& backend) {
  auto const& specs = job.operation->signature.operands;
  job.operands[0] =
      job.operands[std::ranges::find(specs, Role::index, &OperandSpec::role) - specs.begin()];
  job.operand_count = 1;
  job.operation = &builtin_v<op::CheckPivots>;
  job.info.data = nullptr;
  return run_with_lists(job, schedule, backend);
}

}  // namespace

void execute(Call const& call, Backend const& backend, int raising) {
  Job job;
  call.make_job(job);
  job.failures &= raising;
  Schedule const* const schedule = call.schedule();
  if (job.failures != 0 && backend.gpu != nullptr && cuda::is_capturing(backend.stream)) {
    throw std::invalid_argument(call.message(
        "checking for failed matrices waits for the GPU, which a CUDA graph capture forbids. Pass "
        "check=False, and info= if you need each matrix's status."));
  }
  auto const is_empty = [](Operand const& operand) {
    return operand.rows == 0 || operand.cols == 0;
  };
  if (job.count == 0 || (job.info.data == nullptr && schedule == nullptr &&
                         std::all_of(job.operands, job.operands + job.operand_count, is_empty))) {
    return;
  }

  Copies copies(backend);
  prepare_inputs(call, job, backend, copies);
  Failures failures;
  bool const writes_to_callers = call.is_callers(job.operand_count - 1) || job.info.data != nullptr;
  if ((job.failures & core::bad_pivots) != 0 && writes_to_callers &&
      call.specialiser() == nullptr) {
    failures = check_pivots(job, schedule, backend);
  }
  if (failures.kinds == 0) failures = run_with_lists(job, schedule, backend, call.specialiser());
  if (failures.kinds != 0) call.report(std::move(failures));
}

}  // namespace shoal::detail
