// The instructions that move bytes between global and shared memory, for each architecture.
#pragma once

#include <shoal/core/extent.hpp>

namespace shoal::kernel {

template <int Bytes>
struct alignas(Bytes) Piece {
  unsigned words[Bytes / 4];
};

/// Copies to or from shared memory. Loads only start here: `finish_loads` waits for them.
template <int Bytes, bool Store>
SHOAL_DEVICE_FN void copy_piece(char* shared, char* global) {
  auto* const near = reinterpret_cast<Piece<Bytes>*>(shared);
  auto* const far =
      reinterpret_cast<Piece<Bytes>*>(__cvta_global_to_generic(reinterpret_cast<size_t>(global)));
  if constexpr (Store) {
    *far = *near;
  } else {
#if __CUDA_ARCH__ >= 800
    // Through L1 (.ca): around it, padding in shared memory costs a tenth of the bandwidth.
    auto const address = static_cast<unsigned>(__cvta_generic_to_shared(near));
    asm volatile("cp.async.ca.shared.global [%0], [%1], %2;" ::"r"(address), "l"(global),
                 "n"(Bytes));
#else
    *near = *far;
#endif
  }
}

SHOAL_DEVICE_FN void finish_loads() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.wait_all;" ::: "memory");
#endif
  __syncthreads();
}

/// Starts to bring an address into L2.
SHOAL_DEVICE_FN void prefetch(char const* global) {
  asm volatile("prefetch.global.L2 [%0];" ::"l"(global));
}

/// Likewise for a run of bytes, give or take 16 at each end. A whole block of `Threads` calls it.
template <int Threads>
SHOAL_DEVICE_FN void prefetch_run(char const* global, unsigned bytes) {
#if __CUDA_ARCH__ >= 900
  if (threadIdx.x == 0 && bytes >= 16) {
    asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(
                     reinterpret_cast<size_t>(global) / 16 * 16),
                 "r"(bytes / 16 * 16));
  }
#else
  constexpr unsigned sector = 32;
  for (unsigned byte = threadIdx.x * sector; byte < bytes; byte += Threads * sector)
    prefetch(global + byte);
#endif
}

}  // namespace shoal::kernel
