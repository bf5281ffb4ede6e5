// The element types that arrays can have.
#pragma once

#include <complex>
#include <cstdint>
#include <type_traits>

namespace shoal {

enum class DType : std::uint8_t {
  boolean,
  int8,
  int16,
  int32,
  int64,
  uint8,
  uint16,
  uint32,
  uint64,
  float32,
  float64,
  complex64,
  complex128,
};

template <class T>
constexpr DType dtype_of() {
  if constexpr (std::is_same_v<T, float>) {
    return DType::float32;
  } else if constexpr (std::is_same_v<T, double>) {
    return DType::float64;
  } else if constexpr (std::is_same_v<T, std::complex<float>>) {
    return DType::complex64;
  } else if constexpr (std::is_same_v<T, std::complex<double>>) {
    return DType::complex128;
  } else if constexpr (std::is_same_v<T, bool>) {
    return DType::boolean;
  } else {
    static_assert(std::is_integral_v<T> && sizeof(T) <= 8,
                  "shoal takes float, double, std::complex of those, integers and bool");
    int const narrowest = static_cast<int>(std::is_signed_v<T> ? DType::int8 : DType::uint8);
    return static_cast<DType>(narrowest + (sizeof(T) == 8 ? 3 : sizeof(T) / 2));
  }
}

}  // namespace shoal
