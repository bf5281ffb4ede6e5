// Lets clang-tidy read the GPU's headers with no CUDA toolkit, by declaring what NVRTC builds in.
// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
#define __CUDACC__
#define __CUDACC_RTC__
#define assert(condition) static_cast<void>(0)
#define __host__ __attribute__((host))
#define __device__ __attribute__((device))
#define __shared__ __attribute__((shared))
#define __forceinline__ inline
#define __align__(bytes) __attribute__((aligned(bytes)))

using size_t = decltype(sizeof(int));

struct Place {
  unsigned x, y, z;
};
extern __device__ Place const threadIdx, blockIdx, blockDim, gridDim;

__device__ void* memcpy(void*, void const*, size_t);
__device__ float fabsf(float), sqrtf(float);
__device__ double fabs(double), sqrt(double);
__device__ int __ffsll(long long);
__device__ unsigned max(unsigned, unsigned);
__device__ void __trap(), __syncwarp(unsigned);
__device__ bool __any_sync(unsigned, bool), __syncthreads_or(bool);
__device__ unsigned __reduce_max_sync(unsigned, unsigned), __shfl_xor_sync(unsigned, unsigned, int);
template <class T>
__device__ T __shfl_sync(unsigned, T, int, int);
__device__ long long __ldg(long long const*);
__device__ void* __cvta_global_to_generic(size_t);
__device__ size_t __cvta_generic_to_shared(void const*);
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

#include <shoal/algorithm/tensor_tile.hpp>
#include <shoal/kernel/driver.hpp>
#include <shoal/operation/all.hpp>
#include <shoal/operation/convert.hpp>
#include <shoal/operation/product.hpp>
#include <shoal/sort/kernel.hpp>
#include <shoal/team.hpp>
