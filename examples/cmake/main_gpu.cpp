// Inverts a million 4x4 matrices in device memory, on a stream. Without a GPU it exits with 77.
#include <cuda_runtime_api.h>

#include <chrono>
#include <cstdio>
#include <exception>
#include <memory>
#include <stdexcept>
#include <vector>

#include <shoal/shoal.hpp>

#include "matrices.hpp"

namespace {

void check(cudaError_t result) {
  if (result != cudaSuccess) throw std::runtime_error(cudaGetErrorString(result));
}

std::shared_ptr<float> allocate(std::size_t bytes) {
  void* data = nullptr;
  check(cudaMalloc(&data, bytes));
  return {static_cast<float*>(data), cudaFree};
}

std::shared_ptr<CUstream_st> make_stream() {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreate(&stream));
  return {stream, cudaStreamDestroy};
}

}  // namespace

int main() try {
  if (int gpus = 0; cudaGetDeviceCount(&gpus) != cudaSuccess || gpus == 0) {
    std::puts("There is no GPU to run on.");
    return 77;
  }

  std::vector<float> const a = random_matrices();
  std::vector<float> x(a.size());
  std::size_t const bytes = a.size() * sizeof(float);
  auto const stream = make_stream();
  auto const gpu_a = allocate(bytes);
  auto const gpu_x = allocate(bytes);
  check(cudaMemcpyAsync(gpu_a.get(), a.data(), bytes, cudaMemcpyHostToDevice, stream.get()));

  // The call is the same as for host memory. Checking for singular matrices, which is the default,
  // makes it wait for the stream.
  shoal::Options options;
  options.stream = stream.get();
  auto const invert = [&] {
    shoal::inv(shoal::batch(gpu_a.get(), count, n, n), shoal::batch(gpu_x.get(), count, n, n),
               options);
  };
  invert();  // the first call compiles its kernel, or loads it from the cache
  auto const start = std::chrono::steady_clock::now();
  invert();
  auto const time = std::chrono::steady_clock::now() - start;

  check(cudaMemcpy(x.data(), gpu_x.get(), bytes, cudaMemcpyDeviceToHost));
  return report("GPU", a, x, time);
} catch (std::exception const& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return EXIT_FAILURE;
}
