// Every built-in operation's kernels for one instruction set and one type, which the build names
// in SHOAL_INSTRUCTION_SET and SHOAL_DTYPE.
#include <shoal/operation/all.hpp>

#include "cpu/instruction_set.hpp"
#include "cpu/kernel.hpp"

namespace shoal::cpu {
namespace {

constexpr InstructionSet set = InstructionSet::SHOAL_INSTRUCTION_SET;
constexpr DType dtype = DType::SHOAL_DTYPE;

using Real = Lanes<std::conditional_t<detail::is_single(dtype), float, double>>;
using Scalar = std::conditional_t<detail::is_complex(dtype), core::Complex<Real>, Real>;

// Unrolled kernels take most of the build's time, and gain least for complex numbers and narrow
// vectors. Instrumenting large ones takes far too long.
#if defined(__SANITIZE_ADDRESS__)
constexpr int largest_unrolled = 2;
#else
constexpr int largest_unrolled =
    set == InstructionSet::baseline ? 4 : (detail::is_complex(dtype) ? 6 : 8);
#endif

/// The decompositions gain still less, and their small sizes share one kernel in memory.
template <class Op>
constexpr bool is_unrolled(int size) {
  constexpr op::Reach reach = Op::needs.reach;
  if (size > core::least(largest_unrolled, Op::cpu_unrolled_up_to)) return false;
  if (reach == op::Reach::rows) return true;
  if (size == 1 || set == InstructionSet::baseline) return false;
  return !detail::is_complex(dtype) || (size <= 3 && reach == op::Reach::columns);
}

template <class Op, int N = largest_unrolled>
Kernel kernel_of_size(int size) {
  if constexpr (N > 0 && !is_unrolled<Op>(N)) {
    return kernel_of_size<Op, N - 1>(size);
  } else {
    if constexpr (N > 0) {
      if (size != N) return kernel_of_size<Op, N - 1>(size);
    }
    using Twin = typename Op::SameCodeAs;
    return kernel_for<std::conditional_t<std::is_void_v<Twin>, Op, Twin>, Scalar, N>;
  }
}

template <class... Ops>
Kernel kernel_in_row(op::Table<Ops...> /*table*/, int row, int size) {
  constexpr Kernel (*rows[])(int) = {kernel_of_size<Ops>...};
  return rows[row](size);
}

}  // namespace

template <>
Kernel builtin_kernel<set, dtype>(int row, int size) {
  return kernel_in_row(op::All{}, row, size);
}

}  // namespace shoal::cpu
