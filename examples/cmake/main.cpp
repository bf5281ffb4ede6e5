// Inverts a million 4x4 matrices in host memory.
#include <chrono>
#include <cstdio>
#include <exception>
#include <vector>

#include <shoal/shoal.hpp>

#include "matrices.hpp"

int main() try {
  std::vector<float> const a = random_matrices();
  std::vector<float> x(a.size());

  auto const start = std::chrono::steady_clock::now();
  shoal::inv(shoal::batch(a.data(), count, n, n), shoal::batch(x.data(), count, n, n));
  auto const time = std::chrono::steady_clock::now() - start;

  return report("CPU", a, x, time);
} catch (std::exception const& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return EXIT_FAILURE;
}
