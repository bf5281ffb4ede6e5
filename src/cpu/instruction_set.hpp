// The instruction sets that the kernels are built for, and which of them this process uses.
#pragma once

#include <cstdint>
#include <string_view>

#include "cpu/task.hpp"

namespace shoal::cpu {

enum class InstructionSet : std::uint8_t { baseline, avx2, avx512 };

/// The best that the CPU has, or a lesser one if `SHOAL_ISA` names it.
InstructionSet instruction_set();

std::string_view name_of(InstructionSet set);

/// The kernel for a job of a built-in operation.
Kernel find_kernel(detail::Job const& job);

/// The kernel in a row of the operation table, for `size` x `size` matrices if there is one.
/// builtin_kernels.cpp is compiled once for each specialisation.
template <InstructionSet Set, DType Type>
Kernel builtin_kernel(int row, int size);

}  // namespace shoal::cpu
