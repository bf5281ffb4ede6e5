// inv(a * transpose(a)), an operation that only the tests have, through both drivers as they are.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "cpu/driver.hpp"
#include "cpu/kernel.hpp"
#include "cuda/driver.hpp"
#include "inverse_of_gram.hpp"
#include "support/jobs.hpp"
#include "support/kernels.hpp"

namespace shoal::test {
namespace {

using op::InverseOfGram;

constexpr int n = 16;

constexpr detail::Operation operation = detail::describe<InverseOfGram>(
#include "inverse_of_gram.inc"
);

class Composition : public OnEachBackend {
 protected:
  void expect_inverses(DType dtype, cpu::Kernel cpu_kernel) {
    constexpr int count = 203;  // no multiple of a vector's lanes or of a block's teams
    constexpr int singular = 101;
    constexpr int zero_row = 5;
    Random random;
    std::vector<Matrix> matrices;
    for (int index = 0; index < count; ++index) {
      // The product squares the condition number, so keep that small. Rows of different sizes
      // make the elimination swap.
      Matrix& a = matrices.emplace_back(random.matrix(n, n, dtype));
      for (int i = 0; i < n; ++i) {
        a(i, (i + index) % n) += 6;
        long double const scale =
            index == singular && i == zero_row ? 0 : std::exp2(random.between(0, 3));
        for (int j = 0; j < n; ++j) a(i, j) *= scale;
      }
    }

    StoredJob const stored(operation, dtype, {matrices}, gpu());
    detail::Failures const failures = gpu() != nullptr ? cuda::run(stored.job(), *gpu(), nullptr)
                                                       : cpu::run(stored.job(), cpu_kernel);

    EXPECT_EQ(failures.indices, std::vector<std::int64_t>{singular});
    EXPECT_EQ(failures.kinds, core::singular);
    std::vector<int> statuses(count, 0);
    statuses[singular] = zero_row + 1;
    EXPECT_EQ(stored.info(), statuses);

    std::vector<Matrix> const results = stored.output(0);
    EXPECT_TRUE(std::ranges::all_of(results[singular].entries,
                                    [](Number entry) { return std::isnan(entry.real()); }));
    for (int index = 0; index < count; ++index) {
      if (index == singular) continue;
      Matrix const gram = matrices[index] * transpose(matrices[index]);
      ASSERT_LE(relative_error(results[index], inverse(gram)),
                epsilon_of(dtype) * condition_number(gram))
          << "matrix " << index;
    }
  }
};

TEST_P(Composition, MatchesTheReferenceInFloat32) {
  expect_inverses(DType::float32, cpu::kernel_for<InverseOfGram, cpu::Lanes<float>, 0>);
}

TEST_P(Composition, MatchesTheReferenceInFloat64) {
  expect_inverses(DType::float64, cpu::kernel_for<InverseOfGram, cpu::Lanes<double>, 0>);
}

SHOAL_ON_EACH_BACKEND(Composition);

TEST(ComposedKernel, StaysInRegisters) {
  EXPECT_TRUE(stays_in_registers(fake_job({&operation, DType::float32, n}), sm_90));
  EXPECT_TRUE(stays_in_registers(fake_job({&operation, DType::float64, n}), sm_90));
}

}  // namespace
}  // namespace shoal::test
