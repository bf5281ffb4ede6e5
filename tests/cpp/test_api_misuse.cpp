// Wrong arguments get an error that names them, and nothing is written.
#include <gtest/gtest.h>

#include <functional>
#include <stdexcept>

#include <shoal/shoal.hpp>

#include "support/backends.hpp"
#include "support/example.hpp"

namespace shoal::test {
namespace {

template <class Error = std::invalid_argument>
void expect_refusal(char const* words, std::function<void()> const& call) {
  try {
    call();
    ADD_FAILURE() << "nothing was thrown, where the error should say: " << words;
  } catch (Error const& error) {
    EXPECT_PRED_FORMAT2(testing::IsSubstring, words, error.what());
  }
}

/// Each test has two good matrices in `a`, and must leave `out` as it was.
class Misuse : public OnEachBackend {
 protected:
  void SetUp() override {
    OnEachBackend::SetUp();
    a_ = store(join({example.a, example.a}));
    out_ = blank(18);
  }

  void TearDown() override { EXPECT_EQ(out_.read(), Numbers(18, untouched)); }

  Batch a(int count = 2, int rows = 3, int cols = 3) const {
    return batch(a_.data(), count, rows, cols);
  }
  Batch out(int count = 2, int rows = 3, int cols = 3) const {
    return batch(out_.data(), count, rows, cols);
  }
  double* out_data() const { return out_.data(); }

  Example const example{};

 private:
  Buffer<double> a_{nullptr, {}};
  Buffer<double> out_{nullptr, {}};
};

TEST_P(Misuse, NullPointers) {
  Batch const null = batch<double>(nullptr, 2, 3, 3);
  expect_refusal("shoal.inv: a is a null pointer", [&] { inv(null, out()); });
  expect_refusal("shoal.inv: out is a null pointer", [&] { inv(a(), null); });
}

TEST_P(Misuse, OutputsThatCannotBeWritten) {
  expect_refusal("out is read-only", [&] { inv(a(), batch<double const>(out_data(), 2, 3, 3)); });
  expect_refusal("out has elements that share memory",
                 [&] { inv(a(), batch(out_data(), 2, 3, 3, {0, 3, 1})); });
  expect_refusal("both are written", [&] { slogdet(a(), out(2, 1, 1), out(2, 1, 1)); });
}

TEST_P(Misuse, Shapes) {
  expect_refusal("a is (2, 3, 2), but its matrices must be square",
                 [&] { inv(a(2, 3, 2), out(2, 3, 2)); });
  expect_refusal("out must be (2, 3, 3), but is (1, 3, 3)", [&] { inv(a(), out(1)); });
  expect_refusal("b needs 3 rows", [&] { solve(a(), a(2, 2, 1), out(2, 2, 1)); });
  expect_refusal("do not broadcast", [&] { solve(a(), a(3, 3, 1), out(3, 3, 1)); });
  expect_refusal("out must hold one number", [&] { det(a(), out()); });
  expect_refusal("limited to 256", [&] { det(a(1, 257, 257), out(1, 1, 1)); });
}

TEST_P(Misuse, ExtentsThatAreNegativeOrTooLarge) {
  expect_refusal("a is (-2, 3, 3), but no extent may be negative", [&] { inv(a(-2), out(-2)); });
  expect_refusal("out is (2, -3, -3), but no extent may be negative",
                 [&] { inv(a(), out(2, -3, -3)); });
  expect_refusal("too large", [&] { inv(a(), batch(out_data(), INT64_MAX / 2, 3, 3)); });
}

TEST_P(Misuse, Types) {
  auto const single = blank<float>(18);
  expect_refusal<TypeError>("out must be float32, but is float64",
                            [&] { inv(batch(single.data(), 2, 3, 3), out()); });
  expect_refusal<TypeError>("(piv) must be int32",
                            [&] { lu_factor(a(), out(), batch(single.data(), 2, 3)); });
  expect_refusal<TypeError>("piv must hold integers",
                            [&] { lu_solve(a(), a(2, 3, 1), a(), out()); });
}

TEST_P(Misuse, PivotsOutOfRange) {
  auto const piv = store(Integers{1, 2, 2, 2, 3, 3});
  expect_refusal("piv has entries outside 0 to 2, first at index (1,)",
                 [&] { lu_solve(a(), batch(piv.data(), 2, 3), a(), out()); });
}

TEST_P(Misuse, ATransposeThatIsNoneOfTheThree) {
  auto const piv = store(example.piv);
  expect_refusal("shoal.lu_solve: ",
                 [&] { lu_solve(a(), batch(piv.data(), 1, 3), a(), out(), Transpose{3}); });
}

SHOAL_ON_EACH_BACKEND(Misuse);

using GpuMisuse = OnGpu;

TEST_F(GpuMisuse, HostAndDeviceMemoryDoNotMix) {
  Numbers on_host = Example().a;
  auto const on_gpu = blank(9);
  Batch const host = batch(on_host.data(), 1, 3, 3);
  Batch const device = batch(on_gpu.data(), 1, 3, 3);
  std::int32_t info = untouched;
  expect_refusal("a is in host memory, but out is on GPU 0", [&] { inv(host, device); });
  expect_refusal("a is on GPU 0, but out is in host memory", [&] { inv(device, host); });
  expect_refusal("info is in host memory", [&] { inv(device, device, {.info = &info}); });
  EXPECT_EQ(on_host, Example().a);
  EXPECT_EQ(on_gpu.read(), Numbers(9, untouched));
  EXPECT_EQ(info, untouched);
}

}  // namespace
}  // namespace shoal::test
