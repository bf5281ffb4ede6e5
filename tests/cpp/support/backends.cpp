// Finds the GPU for the tests that need one.
#include "support/backends.hpp"

#include <cstdlib>
#include <string_view>

namespace shoal::test {

void BackendTest::enter_gpu() {
  try {
    cuda::api();
  } catch (CudaError const& error) {
    char const* const required = std::getenv("SHOAL_REQUIRE_GPU");
    if (required != nullptr && std::string_view(required) == "1") FAIL() << error.what();
    GTEST_SKIP() << error.what();
  }
  scope_.emplace(cuda::Home{.device = 0});
}

}  // namespace shoal::test
