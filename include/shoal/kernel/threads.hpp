// The GPU's groups of threads, with the members that `core::OneThread` describes.
#pragma once

#include <shoal/core/rows.hpp>

namespace shoal::kernel {

inline constexpr int warp_size = 32;
inline constexpr unsigned whole_warp = ~0U;

/// Numbers the threads of a block that has one axis.
struct AlongX {
  SHOAL_DEVICE_FN static unsigned thread() { return threadIdx.x; }
};

/// An aligned slice of a warp. If they are `InStep`, all slices of the warp make the same calls:
/// naming the whole warp lets the compiler leave out the code that would check for divergence.
template <int Size, bool InStep = true, class Numbering = AlongX>
struct Tile {
  static constexpr int size = Size;

  SHOAL_DEVICE_FN int rank() const { return static_cast<int>(Numbering::thread() % Size); }
  SHOAL_DEVICE_FN void sync() const { __syncwarp(mask()); }
  SHOAL_DEVICE_FN bool sync_any(bool condition) const {
    sync();
    return __any_sync(mask(), condition);
  }

  SHOAL_DEVICE_FN unsigned max(unsigned value) const {
#if __CUDA_ARCH__ >= 800
    if constexpr (Size == warp_size) {
      value = __reduce_max_sync(whole_warp, value);
    } else
#endif
    {
      SHOAL_UNROLL
      for (int distance = Size / 2; distance > 0; distance /= 2) {
        value = ::max(value, __shfl_xor_sync(mask(), value, distance));
      }
    }
    return value;
  }

  /// The sum of the values of each aligned `Count` neighbours.
  template <int Count, class T>
  SHOAL_DEVICE_FN T sum(T value) const {
    if constexpr (core::is_complex<T>) {
      return T(sum<Count>(value.re), sum<Count>(value.im));
    } else {
      SHOAL_UNROLL
      for (int distance = Count / 2; distance > 0; distance /= 2) {
        value += __shfl_xor_sync(mask(), value, distance);
      }
      return value;
    }
  }

  template <class T>
  SHOAL_DEVICE_FN T total(T value) const {
    return sum<Size>(value);
  }

  /// Four totals for the shuffles of two: each quarter of the tile adds up only one of them.
  template <class T>
  SHOAL_DEVICE_FN core::Values<T, 4> totals(core::Values<T, 4> values) const {
    auto const fold = [&](T low, T high, int distance) {
      bool const is_high = (rank() & distance) != 0;
      return core::select(is_high, high, low) +
             from(rank() ^ distance, core::select(is_high, low, high));
    };
    T const own = sum<Size / 4>(
        fold(fold(values[0], values[2], Size / 2), fold(values[1], values[3], Size / 2), Size / 4));
    core::each(core::Fixed<4>{}, [&](int i) { values[i] = from(i * (Size / 4), own); });
    return values;
  }

 private:
  /// The value of the member that has a given rank.
  template <class T>
  SHOAL_DEVICE_FN static T from(int member, T value) {
    if constexpr (core::is_complex<T>) {
      return T(from(member, value.re), from(member, value.im));
    } else {
      return __shfl_sync(mask(), value, member, Size);
    }
  }

  SHOAL_DEVICE_FN static unsigned mask() {
    return InStep ? whole_warp
                  : whole_warp >> (warp_size - Size)
                                      << (Numbering::thread() % warp_size / Size * Size);
  }
};

/// A whole block of several warps.
template <int Size, class Numbering = AlongX>
struct Block {
  static constexpr int size = Size;

  SHOAL_DEVICE_FN int rank() const { return static_cast<int>(Numbering::thread()); }
  SHOAL_DEVICE_FN void sync() const { __syncthreads(); }
  SHOAL_DEVICE_FN bool sync_any(bool condition) const { return __syncthreads_or(condition); }

  SHOAL_DEVICE_FN unsigned max(unsigned value) const {
    return combine(Tile<warp_size>{}.max(value),
                   [](unsigned a, unsigned b) { return ::max(a, b); });
  }

  template <int Count, class T>
  SHOAL_DEVICE_FN T sum(T value) const {
    return Tile<warp_size>{}.sum<Count>(value);
  }

  template <class T>
  SHOAL_DEVICE_FN T total(T value) const {
    return combine(sum<warp_size>(value), [](T a, T b) { return a + b; });
  }

 private:
  /// Combines the warps' values, in the order of the warps.
  template <class T, class Operator>
  SHOAL_DEVICE_FN T combine(T value, Operator const& with) const {
    constexpr core::Fixed<Size / warp_size> warps;
    T* const of_warp = reinterpret_cast<T*>(exchange());
    if (Numbering::thread() % warp_size == 0) of_warp[Numbering::thread() / warp_size] = value;
    sync();
    value = of_warp[0];
    core::each(1, warps, [&](int warp) { value = with(value, of_warp[warp]); });
    sync();
    return value;
  }

  /// One place serves every type, and every call.
  SHOAL_DEVICE_FN static core::Complex<double>* exchange() {
    __shared__ core::Complex<double> memory[Size / warp_size];
    return memory;
  }
};

template <int Size, bool InStep>
using Threads = core::Either<Size == 1, core::OneThread,
                             core::Either<(Size <= warp_size), Tile<Size, InStep>, Block<Size>>>;

}  // namespace shoal::kernel
