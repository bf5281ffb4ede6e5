// SIMD vectors as scalars: one matrix per lane, on the compiler's vector extensions. Their width is
// part of their type, so no template that they instantiate is shared between instruction sets.
#pragma once

#include <cstdint>
#include <type_traits>
#include <utility>

#include <shoal/core/extent.hpp>
#include <shoal/core/scalar.hpp>

#ifdef __SSE2__
#include <immintrin.h>
#endif

namespace shoal::cpu {

#if defined(__AVX512F__)
inline constexpr int vector_bytes = 64;
#elif defined(__AVX2__)
inline constexpr int vector_bytes = 32;
#else
inline constexpr int vector_bytes = 16;
#endif

template <class T, int Bytes>
struct Vector {
  // NOLINTNEXTLINE(modernize-use-using): GCC drops the attribute from a dependent alias
  typedef T Type __attribute__((vector_size(Bytes)));
};

template <class T, int Bytes = vector_bytes>
using Lanes = typename Vector<T, Bytes>::Type;

/// What comparing two vectors gives: integers as wide as their lanes.
template <class V>
using MaskOf = decltype(V{} == V{});

template <class V>
inline constexpr int lane_count = sizeof(V) / sizeof(V{}[0]);

/// Lane i of the result is lane `Pick{}(i)` of `a` followed by `b`.
template <class Pick, class V>
SHOAL_FN V shuffle(V a, V b) {
  return [&]<int... I>(std::integer_sequence<int, I...>) {
#ifdef __clang__
    return __builtin_shufflevector(a, b, Pick{}(I)...);
#else
    return __builtin_shuffle(a, b, MaskOf<V>{Pick{}(I)...});
#endif
  }(std::make_integer_sequence<int, lane_count<V>>{});
}

template <class V>
SHOAL_FN auto sum_of_lanes(V v) {
  if constexpr (lane_count<V> == 2) {
    return v[0] + v[1];
  } else {
    struct Halves {
      Lanes<std::remove_reference_t<decltype(v[0])>, sizeof(V) / 2> low, high;
    };
    auto const halves = core::bit_cast<Halves>(v);
    return sum_of_lanes(halves.low + halves.high);
  }
}

template <class V>
SHOAL_FN V load_unaligned(void const* address) {
  V value;
  __builtin_memcpy(&value, address, sizeof value);
  return value;
}

template <class V>
SHOAL_FN void store_unaligned(void* address, V value) {
  __builtin_memcpy(address, &value, sizeof value);
}

/// A vector whose q-th 16 bytes come from `address(q)`.
template <class V, class Address>
SHOAL_FN V load_quarters(Address const& address) {
#if defined(__AVX512F__)
  __m512 value = _mm512_castps128_ps512(load_unaligned<__m128>(address(0)));
  value = _mm512_insertf32x4(value, load_unaligned<__m128>(address(1)), 1);
  value = _mm512_insertf32x4(value, load_unaligned<__m128>(address(2)), 2);
  return core::bit_cast<V>(_mm512_insertf32x4(value, load_unaligned<__m128>(address(3)), 3));
#elif defined(__AVX2__)
  return core::bit_cast<V>(
      _mm256_set_m128(load_unaligned<__m128>(address(1)), load_unaligned<__m128>(address(0))));
#else
  return load_unaligned<V>(address(0));
#endif
}

template <class V, class Address>
SHOAL_FN void store_quarters(Address const& address, V value) {
#if defined(__AVX512F__)
  auto const whole = core::bit_cast<__m512>(value);
  store_unaligned(address(0), _mm512_maskz_extractf32x4_ps(0xf, whole, 0));
  store_unaligned(address(1), _mm512_maskz_extractf32x4_ps(0xf, whole, 1));
  store_unaligned(address(2), _mm512_maskz_extractf32x4_ps(0xf, whole, 2));
  store_unaligned(address(3), _mm512_maskz_extractf32x4_ps(0xf, whole, 3));
#elif defined(__AVX2__)
  store_unaligned(address(0), _mm256_castps256_ps128(core::bit_cast<__m256>(value)));
  store_unaligned(address(1), _mm256_extractf128_ps(core::bit_cast<__m256>(value), 1));
#else
  store_unaligned(address(0), value);
#endif
}

template <class Float>
struct LaneTraits {
  using Real = Lanes<Float>;
  using Base = Float;
  using Bits = MaskOf<Real>;
  using Index = Bits;
  static constexpr int lanes = lane_count<Real>;
  static constexpr int mantissa_bits = core::Traits<Float>::mantissa_bits;
  static constexpr int bias = core::Traits<Float>::bias;

  SHOAL_FN static Real from_integer(Bits i) { return __builtin_convertvector(i, Real); }
  SHOAL_FN static Real reciprocal(Real x) { return 1 / x; }
  SHOAL_FN static Real rough_reciprocal(Real x) { return 1 / x; }

#ifdef __AVX512F__
  SHOAL_FN static Real rough_rsqrt(Real x) {
    if constexpr (sizeof(Float) == 4) {
      return _mm512_maskz_rsqrt14_ps(0xffff, x);
    } else {
      return _mm512_maskz_rsqrt14_pd(0xff, x);
    }
  }

  /// Correcting the estimate takes less time than a square root and a division.
  SHOAL_FN static Real rsqrt(Real x) {
    Real const r = rough_rsqrt(x);
    Real const e = 1 - x * r * r;
    if constexpr (sizeof(Float) == 4) {
      return r + (0.5F * r) * e;
    } else {
      return r + (r * e) * ((0.5 + 0.375 * e) + (e * e) * (0.3125 + 0.2734375 * e));
    }
  }
#else
  SHOAL_FN static Real rough_rsqrt(Real x) { return rsqrt(x); }
  SHOAL_FN static Real rsqrt(Real x) { return 1 / sqrt(x); }
#endif

  /// One instruction, which compilers do not make of `a > b ? a : b` if the comparison is shared.
  SHOAL_FN static Real max(Real a, Real b) {
#ifdef __AVX512F__
    if constexpr (sizeof(Float) == 4) {
      return _mm512_maskz_max_ps(0xffff, a, b);
    } else {
      return _mm512_maskz_max_pd(0xff, a, b);
    }
#else
    return a > b ? a : b;
#endif
  }

  SHOAL_FN static Real abs(Real x) {
    return core::bit_cast<Real>(core::bit_cast<Bits>(x) & ~core::bit_cast<Bits>(-Real{}));
  }

  SHOAL_FN static Real sqrt(Real x) {
    for (int lane = 0; lane < lanes; ++lane) x[lane] = core::Traits<Float>::sqrt(x[lane]);
    return x;
  }
};

/// Masks and indices are the same type.
template <class Mask>
struct MaskTraits {
  static constexpr int lanes = lane_count<Mask>;

  SHOAL_FN static int lane(Mask index, int lane) { return static_cast<int>(index[lane]); }

  SHOAL_FN static bool any(Mask mask) {
#if defined(__AVX512F__)
    return _mm512_test_epi32_mask(core::bit_cast<__m512i>(mask), core::bit_cast<__m512i>(mask)) !=
           0;
#elif defined(__AVX2__)
    return _mm256_movemask_ps(core::bit_cast<__m256>(mask)) != 0;
#else
    auto const halves = core::bit_cast<Lanes<std::uint64_t>>(mask);
    return (halves[0] | halves[1]) != 0;
#endif
  }
};

}  // namespace shoal::cpu

namespace shoal::core {

template <>
struct Traits<cpu::Lanes<float>> : cpu::LaneTraits<float> {};
template <>
struct Traits<cpu::Lanes<double>> : cpu::LaneTraits<double> {};
template <>
struct Traits<cpu::MaskOf<cpu::Lanes<float>>> : cpu::MaskTraits<cpu::MaskOf<cpu::Lanes<float>>> {};
template <>
struct Traits<cpu::MaskOf<cpu::Lanes<double>>> : cpu::MaskTraits<cpu::MaskOf<cpu::Lanes<double>>> {
};

}  // namespace shoal::core
