// Function qualifiers and the few type traits that the headers need. Under NVRTC nothing from the
// standard library is included: libcu++ would make every compilation twenty times slower.
#pragma once

#ifdef __CUDACC__
#define SHOAL_FN __host__ __device__ __forceinline__
#define SHOAL_DEVICE_FN __device__ __forceinline__
#define SHOAL_OUTLINE __host__ __device__ __noinline__
#elif defined(__clang__)
#define SHOAL_FN inline __attribute__((always_inline))
#define SHOAL_OUTLINE __attribute__((noinline))
#else
// GCC inlines everything into a function that is flattened, lambdas too, unless `always_inline`
// gets there first.
#define SHOAL_FN inline
#define SHOAL_OUTLINE __attribute__((noinline, flatten))
#endif

#if defined(__CUDA_ARCH__) || defined(__clang__)
#define SHOAL_UNROLL _Pragma("unroll")
#define SHOAL_NO_UNROLL _Pragma("unroll 1")
#elif defined(__CUDACC__)
#define SHOAL_UNROLL
#define SHOAL_NO_UNROLL
#else
#define SHOAL_UNROLL _Pragma("GCC unroll 16")
#define SHOAL_NO_UNROLL _Pragma("GCC unroll 1")
#endif

#define SHOAL_LIKELY(condition) __builtin_expect(static_cast<bool>(condition), 1)

namespace shoal::core {

/// Counts of matrices, and distances in memory.
using Offset = long long;

template <class A, class B>
inline constexpr bool is_same = false;
template <class A>
inline constexpr bool is_same<A, A> = true;

template <bool First, class A, class B>
struct Choice {
  using Type = A;
};
template <class A, class B>
struct Choice<false, A, B> {
  using Type = B;
};
template <bool First, class A, class B>
using Either = typename Choice<First, A, B>::Type;

/// A T, for `decltype` to see.
template <class T>
SHOAL_OUTLINE T& declared();

#ifdef __CUDA_ARCH__
inline constexpr bool on_gpu = true;
#else
inline constexpr bool on_gpu = false;
#endif

template <class To, class From>
SHOAL_FN To bit_cast(From const& from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
#ifdef __CUDACC__
  memcpy(&to, &from, sizeof to);
#else
  __builtin_memcpy(&to, &from, sizeof to);
#endif
  return to;
}

/// Stops the program or the kernel. For broken invariants, never for bad input.
SHOAL_FN void trap() {
#ifdef __CUDA_ARCH__
  __trap();
#else
  __builtin_trap();
#endif
}

}  // namespace shoal::core
