#include "python/gufunc/stepwise.hpp"

#include <algorithm>
#include <cstring>
#include <span>

#include "cpu/task.hpp"
#include "python/numpy.hpp"

namespace shoal::python {
namespace {

using namespace detail;

/// Enough entries to repay a call into NumPy, and few enough for temporaries to stay in a cache.
constexpr Offset entries_at_once = 1 << 17;

char* append_array(nb::list& arrays, DType dtype, Dims const& shape) {
  Array array;
  array.dtype = dtype;
  array.shape = shape;
  array.strides = dense_strides(shape, size_of(dtype));
  arrays.append(new_numpy_array(array));
  return array.data;
}

/// Copies an input's part of the stretch to `dense`, or an output's from there.
void copy_part(cpu::Stretch const& part, int position, char* dense) {
  Job const& job = *part.job;
  Operand const& operand = job.operands[position];
  bool const is_input = position < job.operation->signature.inputs;
  bool const has_dense_rows = operand.col_stride == size_of(operand.dtype);
  int const together = has_dense_rows ? operand.cols : 1;
  std::size_t const bytes = Offset{together} * size_of(operand.dtype);
  for (Offset index = part.first; index < part.first + part.count; ++index) {
    char* const matrix = cpu::locate(job, operand, index);
    for (int i = 0; i < operand.rows; ++i) {
      for (int j = 0; j < operand.cols; j += together, dense += bytes) {
        char* const own = matrix + i * operand.row_stride + j * operand.col_stride;
        std::memcpy(is_input ? dense : own, is_input ? own : dense, bytes);
      }
    }
  }
}

}  // namespace

Failures run_stepwise(Job const& job, nb::handle evaluate) {
  Offset entries = 0;
  for (int i = 0; i < job.operand_count; ++i) {
    entries += job.operands[i].rows * job.operands[i].cols;
  }
  Offset const most = std::max<Offset>(entries_at_once / entries, cpu::max_lanes);
  nb::bytes const numbers(job.parameters.bytes, sizeof job.parameters.bytes);
  int const inputs = job.operation->signature.inputs;

  Failures failures;
  cpu::Stretch part{};
  part.job = &job;
  part.failures = &failures;
  for (; part.first < job.count; part.first += part.count) {
    part.count = std::min(most, job.count - part.first);
    nb::list arrays;
    SmallVector<char*, max_operands> dense;
    for (Operand const& operand : std::span(job.operands, job.operand_count)) {
      dense.push_back(
          append_array(arrays, operand.dtype, {part.count, operand.rows, operand.cols}));
    }
    nb::list statuses;
    auto const* const codes =
        reinterpret_cast<int const*>(append_array(statuses, DType::int32, {part.count}));

    for (int i = 0; i < inputs; ++i) copy_part(part, i, dense[i]);
    evaluate(arrays, numbers, statuses[0]);
    for (int i = inputs; i < job.operand_count; ++i) copy_part(part, i, dense[i]);
    cpu::record_statuses(part, 0, codes, static_cast<int>(part.count));
  }
  return failures;
}

}  // namespace shoal::python
