// Lets clang-tidy read the headers that only the generated source of a gufunc includes.
#include "cpu/gufunc_kernel.hpp"

namespace shoal::fused {

struct Setting {
  using Real = cpu::Lanes<float>;
  using Threads = core::OneThread;
  static constexpr int longest = 9;
  static constexpr int slots = 1;
  static constexpr int slot_reals = 81;
};

}  // namespace shoal::fused

#include <shoal/fused/body.hpp>
