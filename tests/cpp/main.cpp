// Runs the tests with a kernel cache of their own.
#include <gtest/gtest.h>

#include "support/process.hpp"

int main(int argc, char** argv) {
  static shoal::test::TemporaryDirectory const cache;  // static, so that `exit` removes it too
  shoal::test::ScopedVariable const variable("SHOAL_CACHE_DIR", cache.path().c_str());
  testing::InitGoogleTest(&argc, argv);
  return RUN_ALL_TESTS();
}
