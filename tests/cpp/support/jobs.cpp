// Builds jobs through `detail::Call`, as the library's own entry points do.
#include "support/jobs.hpp"

#include <algorithm>
#include <cstring>
#include <type_traits>

#include "batch/call.hpp"
#include "batch/promotion.hpp"

namespace shoal::test {
namespace {

using core::Offset;
using detail::Array;

detail::Call call_on(detail::Operation const& operation, std::vector<Array> const& arrays) {
  std::vector<Array const*> inputs(operation.signature.inputs);
  for (std::size_t i = 0; i < inputs.size(); ++i) inputs[i] = &arrays[i];
  return {operation, inputs};
}

Array dense_array(void* data, DType dtype, detail::Dims const& shape) {
  return {static_cast<char*>(data), dtype, true, shape,
          detail::dense_strides(shape, detail::size_of(dtype))};
}

std::vector<char> encode(std::vector<Matrix> const& matrices, DType dtype) {
  std::vector<char> bytes;
  detail::visit(dtype, [&]<class T>(T value) {
    for (Matrix const& matrix : matrices) {
      for (Number const entry : matrix.entries) {
        if constexpr (core::is_complex<T>) {
          value = T(entry.real(), entry.imag());
        } else {
          value = static_cast<T>(entry.real());
        }
        bytes.resize(bytes.size() + sizeof value);
        std::memcpy(&bytes[bytes.size() - sizeof value], &value, sizeof value);
      }
    }
  });
  return bytes;
}

Number decode(char const* bytes, DType dtype) {
  Number number;
  detail::visit(dtype, [&]<class T>(T value) {
    std::memcpy(&value, bytes, sizeof value);
    if constexpr (core::is_complex<T>) {
      number = {value.re, value.im};
    } else {
      number = core::cast<double>(value);
    }
  });
  return number;
}

/// Far enough apart that no two operands overlap.
char* fake_address(int operand) { return reinterpret_cast<char*>((operand + 1ULL) << 40U); }

int extent_in(Problem const& problem, detail::ExtentSpec const& extent) {
  if (problem.operation->is_product() && extent.name != "n") {
    return extent.name == "m" ? problem.rows : problem.size;
  }
  if (extent.name == "fits" && problem.rows <= problem.size) return 0;
  if (extent.streamed) return problem.right_hand_sides;
  if (extent.name == "min") return std::min(problem.rows, problem.size);
  return extent.name == "m" ? problem.rows : problem.size;
}

Array fake_operand(Problem const& problem, int operand) {
  constexpr Offset outer = 10;
  constexpr Offset inner = 100;
  detail::Signature const& signature = problem.operation->signature;
  detail::OperandSpec const& spec = signature.operands[operand];
  std::array<Offset, 4> shape{outer, inner, 1, 1};
  for (int axis = 0; axis < spec.ndim; ++axis) {
    shape[2 + axis] = extent_in(problem, signature.extents[spec.extents[axis]]);
  }
  Offset const rows = shape[2];
  Offset const cols = shape[3];
  Offset const dense = rows * cols;
  Offset const padded = (rows + 1) * (cols + 1);

  Array array;
  array.data = fake_address(operand);
  array.dtype = detail::dtype_for(spec.role, problem.dtype);
  if (problem.operation->is_product() && operand >= 2) {
    array.dtype = detail::product_types(problem.dtype, problem.dtype).out;
  }
  std::array<Offset, 4> strides{inner * dense, dense, cols, 1};
  switch (operand == 0 ? problem.first : problem.others) {
    case Layout::packed:
    case Layout::pointers:
    case Layout::ragged: break;
    case Layout::shifted: array.data += detail::size_of(array.dtype); break;
    case Layout::column_major: strides = {inner * dense, dense, 1, rows}; break;
    case Layout::padded: strides = {inner * padded, padded, cols + 1, 1}; break;
    case Layout::batch_last: strides = {inner, 1, cols * outer * inner, outer * inner}; break;
    case Layout::two_axes: strides[0] += dense; break;
    case Layout::broadcast:
      if (operand < signature.inputs) strides[0] = strides[1] = 0;
  }
  for (int axis = 0; axis < 2 + spec.ndim; ++axis) {
    array.add_axis(shape[axis], strides[axis] * detail::size_of(array.dtype));
  }
  return array;
}

}  // namespace

StoredJob::StoredJob(detail::Operation const& operation, DType dtype,
                     std::vector<std::vector<Matrix>> const& inputs, cuda::ContextScope const* gpu)
    : info_(gpu, std::vector<int>(inputs[0].size(), -100)) {
  detail::Signature const& signature = operation.signature;
  Offset const count = std::ssize(inputs[0]);
  std::vector<Array> arrays(signature.operand_count);
  for (int i = 0; i < signature.inputs; ++i) {
    DType const own_dtype = detail::dtype_for(signature.operands[i].role, dtype);
    detail::Dims shape{count, inputs[i][0].rows, inputs[i][0].cols};
    if (signature.operands[i].ndim == 1) shape.pop_back();
    operands_.emplace_back(gpu, encode(inputs[i], own_dtype));
    arrays[i] = dense_array(operands_.back().data(), own_dtype, shape);
  }

  detail::Call call = call_on(operation, arrays);
  for (int i = 0; i < signature.outputs(); ++i) {
    Array const wanted = call.describe_output(i);
    Offset const bytes = detail::element_count(wanted.shape) * detail::size_of(wanted.dtype);
    operands_.emplace_back(gpu, std::vector<char>(bytes, 'U'));
    arrays[signature.inputs + i] = dense_array(operands_.back().data(), wanted.dtype, wanted.shape);
    call.set_output(i, arrays[signature.inputs + i]);
  }
  Array const info = dense_array(info_.data(), DType::int32, {count});
  call.set_info(info);
  call.make_job(job_);
}

std::vector<Matrix> StoredJob::output(int number) const {
  int const place = job_.operation->signature.inputs + number;
  detail::Operand const& operand = job_.operands[place];
  std::vector<char> const bytes = operands_[place].read();
  std::vector<Matrix> matrices(job_.count, Matrix(operand.rows, operand.cols));
  char const* next = bytes.data();
  for (Matrix& matrix : matrices) {
    for (Number& entry : matrix.entries) {
      entry = decode(next, operand.dtype);
      next += detail::size_of(operand.dtype);
    }
  }
  return matrices;
}

std::ostream& operator<<(std::ostream& stream, Problem const& problem) {
  constexpr std::array layouts{"packed",    "shifted",  "column_major", "padded", "batch_last",
                               "broadcast", "two_axes", "pointers",     "ragged"};
  for (char const letter : problem.operation->type) {
    if (letter != '<' && letter != '>') stream << letter;  // so that it can name a test
  }
  stream << '_' << detail::facts(problem.dtype).name << '_' << problem.rows << 'x' << problem.size;
  if (problem.right_hand_sides != 1) stream << 'x' << problem.right_hand_sides;
  stream << '_' << layouts.at(static_cast<int>(problem.first));
  if (problem.others != problem.first) {
    stream << '_' << layouts.at(static_cast<int>(problem.others));
  }
  return stream;
}

detail::Job fake_job(Problem const& problem) {
  detail::Signature const& signature = problem.operation->signature;
  std::vector<Array> arrays(signature.operand_count);
  for (int i = 0; i < signature.operand_count; ++i) arrays[i] = fake_operand(problem, i);
  detail::Call call = call_on(*problem.operation, arrays);
  for (int i = 0; i < signature.outputs(); ++i) call.set_output(i, arrays[signature.inputs + i]);
  detail::Job job{};
  call.make_job(job);
  // The check of pivots has the type of the call that it precedes.
  if (!problem.operation->is_product()) job.dtype = problem.dtype;
  for (int i = 0; i < job.operand_count; ++i) {
    Layout const layout = i == 0 ? problem.first : problem.others;
    if (layout >= Layout::pointers) {
      job.operands[i].table = reinterpret_cast<Offset*>(fake_address(i));
    }
    if (layout != Layout::ragged) continue;
    job.operands[i].forms = reinterpret_cast<kernel::Form*>(fake_address(i));
    job.numbers = job.operands[i].table;
    job.sizes = detail::Sizes::bounded;
  }
  return job;
}

detail::Job fake_conversion(DType from, DType to) {
  Array source = dense_array(fake_address(0), from, {1000});
  source.strides[0] *= 2;
  return detail::conversion_job(source, dense_array(fake_address(1), to, {1000}));
}

}  // namespace shoal::test
