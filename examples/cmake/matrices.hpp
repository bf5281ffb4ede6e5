// The matrices that both programs invert, and the check of their results.
#pragma once

#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <vector>

inline constexpr int count = 1'000'000;
inline constexpr int n = 4;

/// Row-major and one after another. A large diagonal keeps them far from singular.
inline std::vector<float> random_matrices() {
  std::mt19937 engine(std::random_device{}());
  std::uniform_real_distribution<float> uniform(-1, 1);
  std::vector<float> a(count * n * n);
  for (float& entry : a) entry = uniform(engine);
  for (int row = 0; row < count * n; ++row) a[row * n + row % n] += n + 1;
  return a;
}

/// Checks that each a x is the identity, prints the time, and returns the program's exit status.
inline int report(char const* where, std::vector<float> const& a, std::vector<float> const& x,
                  std::chrono::duration<double, std::milli> time) {
  for (int row = 0; row < count * n; ++row) {
    int const matrix = row / n;
    for (int j = 0; j < n; ++j) {
      double residual = row % n == j ? -1 : 0;
      for (int k = 0; k < n; ++k) residual += a[row * n + k] * x[(matrix * n + k) * n + j];
      if (std::isnan(residual) || std::abs(residual) > 1e-5) {
        std::fprintf(stderr, "The inverse of matrix %d is wrong.\n", matrix);
        return EXIT_FAILURE;
      }
    }
  }
  std::printf("Inverted %d %dx%d matrices on the %s in %.3f ms, and checked them.\n", count, n, n,
              where, time.count());
  return EXIT_SUCCESS;
}
