// How a gufunc gets its CPU kernel: whoever has a C++ compiler builds this source.
#pragma once

#include <string>

#include "batch/gufunc.hpp"
#include "cpu/task.hpp"

namespace shoal::cpu {

/// A library for the instruction set that it is compiled for. It exports `shoal_kernel`.
std::string library_source(detail::Gufunc const& gufunc);

/// The kernel of such a library, given the address of that symbol.
Kernel kernel_at(void* symbol);

}  // namespace shoal::cpu
