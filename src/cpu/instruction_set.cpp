#include "cpu/instruction_set.hpp"

#include <array>
#include <cstdlib>
#include <stdexcept>

#include "batch/product.hpp"
#include "batch/text.hpp"
#include "cpu/product.hpp"

namespace shoal::cpu {
namespace {

constexpr std::array<std::string_view, 3> names{"baseline", "avx2", "avx512"};

InstructionSet best_supported() {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
    bool const avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
                        __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw");
    return avx512 ? InstructionSet::avx512 : InstructionSet::avx2;
  }
#endif
  return InstructionSet::baseline;
}

InstructionSet choose() {
  char const* const asked = std::getenv("SHOAL_ISA");
  if (asked == nullptr || *asked == '\0') return best_supported();
  auto const* const found = std::ranges::find(names, asked);
  if (found == names.end()) {
    throw std::invalid_argument(
        detail::text("SHOAL_ISA must be baseline, avx2 or avx512, but is '", asked, "'"));
  }
  return std::min(best_supported(), static_cast<InstructionSet>(found - names.begin()));
}

/// n if the job's matrices are n x n with one streamed column, as unrolled kernels need; else 0.
int unrolled_size(detail::Job const& job) {
  detail::Signature const& signature = job.operation->signature;
  int const n = job.operands[0].rows;
  for (int i = 0; i < job.operand_count; ++i) {
    for (int axis = 0; axis < signature.operands[i].ndim; ++axis) {
      int const extent = axis == 0 ? job.operands[i].rows : job.operands[i].cols;
      if (signature.extents[signature.operands[i].extents[axis]].name == "fits") continue;
      if (extent != (signature.is_streamed(i, axis) ? 1 : n)) return 0;
    }
  }
  return n;
}

/// Lanes suit the smallest matrices, and those whose entries are already interleaved.
template <InstructionSet Set>
Kernel product_kernel(detail::Job const& job) {
  auto const [m, n, k] = detail::sizes_of(job);
  int const size = detail::size_of(job.dtype);
  bool const has_lanes = !detail::is_scaled(job) && job.operands[0].dtype == job.dtype &&
                         (job.dtype == DType::float32 || job.dtype == DType::float64) && k > 0 &&
                         job.count >= max_lanes;
  auto const is_interleaved = [&](detail::Operand const& operand) {
    return operand.table == nullptr && operand.batch_strides[job.rank - 1] == size &&
           operand.rows * Offset{operand.cols} > 1;
  };
  bool const is_square = m == k && (n == k || n == 1);
  bool const is_tiny = is_square && k <= (n == 1 ? largest_in_lanes : 4);
  if (has_lanes &&
      (is_tiny || (std::max({m, n, k}) <= 64 &&
                   std::any_of(job.operands, job.operands + job.operand_count, is_interleaved)))) {
    return product_in_lanes<Set>(job.dtype, is_tiny ? k : 0, n == 1);
  }
  return {multiply_by_rows<Set>, max_lanes, false, true};
}

template <InstructionSet Set>
Kernel find_in(detail::Job const& job) {
  if (job.operation->is_product()) return product_kernel<Set>(job);
  int const row = job.operation->row;
  int const size = unrolled_size(job);
  switch (job.dtype) {
    case DType::float32: return builtin_kernel<Set, DType::float32>(row, size);
    case DType::float64: return builtin_kernel<Set, DType::float64>(row, size);
    case DType::complex64: return builtin_kernel<Set, DType::complex64>(row, size);
    default: return builtin_kernel<Set, DType::complex128>(row, size);
  }
}

}  // namespace

InstructionSet instruction_set() {
  static InstructionSet const chosen = choose();
  return chosen;
}

std::string_view name_of(InstructionSet set) { return names.at(static_cast<int>(set)); }

Kernel find_kernel(detail::Job const& job) {
  auto* find = find_in<InstructionSet::baseline>;
#ifdef __x86_64__
  if (instruction_set() == InstructionSet::avx2) find = find_in<InstructionSet::avx2>;
  if (instruction_set() == InstructionSet::avx512) find = find_in<InstructionSet::avx512>;
#endif
  return find(job);
}

}  // namespace shoal::cpu
