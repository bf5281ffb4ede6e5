// A 3 x 3 matrix whose factors are written out, and a way to compare lists of numbers with them.
#pragma once

#include <gtest/gtest.h>

#include <cmath>
#include <complex>
#include <cstdint>
#include <initializer_list>
#include <limits>
#include <vector>

namespace shoal::test {

using Numbers = std::vector<double>;
using Integers = std::vector<std::int32_t>;

inline constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

/// Every step of its elimination is exact in binary.
///
///       | 1  2 -1 |          | 1    0   0 | | 4  4 -4 |
///   A = | 4  4 -4 |    P A = | 1/2  1   0 | | 0  2  2 |
///       | 2  4  0 |          | 1/4 1/2  1 | | 0  0 -1 |
struct Example {
  Numbers a{1, 2, -1, 4, 4, -4, 2, 4, 0};
  Numbers lu{4, 4, -4, 0.5, 2, 2, 0.25, 0.5, -1};
  Integers piv{1, 2, 2};
  Numbers inverse{-2, 0.5, 0.5, 1, -0.25, 0, -1, 0, 0.5};
  Numbers transposed_inverse{-2, 1, -1, 0.5, -0.25, 0, 0.5, 0, 0.5};
  double determinant = -8;

  Numbers x{1, 2, 3};
  Numbers a_times_x{2, 0, 10};
  Numbers transpose_times_x{15, 22, -9};

  Numbers singular{1, 2, 3, 2, 4, 6, 1, 1, 1};  ///< its third pivot is zero
  Numbers not_finite{1, 2, -1, 4, 4, not_a_number, 2, 4, 0};
  Numbers failed = Numbers(9, not_a_number);
};

template <class T>
std::vector<T> times(T factor, Numbers const& numbers) {
  std::vector<T> products;
  products.reserve(numbers.size());
  for (double const number : numbers) products.push_back(factor * T(number));
  return products;
}

inline Numbers join(std::initializer_list<Numbers> parts) {
  Numbers whole;
  for (Numbers const& part : parts) whole.insert(whole.end(), part.begin(), part.end());
  return whole;
}

/// Whether the numbers agree to a few roundings, and are NaN in the same places.
template <class T>
testing::AssertionResult are_near(std::vector<T> const& actual, std::vector<T> const& expected) {
  constexpr double epsilon = std::numeric_limits<decltype(std::abs(T{}))>::epsilon();
  bool near = actual.size() == expected.size();
  for (std::size_t i = 0; near && i < actual.size(); ++i) {
    double const size = std::abs(expected[i]);
    near = std::isnan(size) ? std::isnan(std::abs(actual[i]))
                            : std::abs(actual[i] - expected[i]) <= 8 * epsilon * (1 + size);
  }
  if (near) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "got " << testing::PrintToString(actual) << ", expected "
                                     << testing::PrintToString(expected);
}

}  // namespace shoal::test
