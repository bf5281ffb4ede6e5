// The tuning table, and the estimates for operations that it lacks.
#include <gtest/gtest.h>

#include <bit>
#include <map>
#include <utility>

#include "batch/builtins.hpp"
#include "batch/text.hpp"
#include "cuda/tuning_table.hpp"
#include "support/jobs.hpp"

namespace shoal::test {
namespace {

using cuda::Tuning;
using cuda::TuningRow;

void expect_launchable(Tuning const& tuning) {
  EXPECT_TRUE(std::has_single_bit<unsigned>(tuning.team_size));
  EXPECT_TRUE(tuning.threads > 0 && tuning.threads % 32 == 0 && tuning.threads <= 1024);
  EXPECT_TRUE(tuning.team_size <= 32 || tuning.team_size == tuning.threads)
      << "a team of several warps is a whole block";
  EXPECT_TRUE(tuning.registers == 0 || (tuning.registers >= 32 && tuning.registers <= 255));
}

TEST(Tuning, RowsAreSortedAndEachServesTheSizesAfterTheLast) {
  std::map<std::pair<std::string_view, DType>, int> covered;
  for (TuningRow const& row : cuda::tuning_table) {
    SCOPED_TRACE(detail::text(row.operation, ' ', detail::facts(row.dtype).name, ' ', row.up_to));
    auto const* const operation =
        std::ranges::find(detail::factorisations, row.operation, &detail::Operation::tuned_as);
    ASSERT_NE(operation, detail::factorisations.end());
    int& size = covered[{row.operation, row.dtype}];
    ASSERT_GT(row.up_to, size);
    while (size < row.up_to) {
      ++size;
      EXPECT_EQ(cuda::find_tuning(*operation, row.dtype, size, size), row.tuning);
    }
  }
  for (char const* const name : {"inv", "solve", "det", "lu_factor"}) {
    for (DType const dtype : floating_types) EXPECT_GE((covered[{name, dtype}]), 32) << name;
  }
}

TEST(Tuning, EverySizeThatIsFasterInRegistersHasOne) {
  for (detail::Operation const& operation : detail::factorisations) {
    for (DType const dtype : floating_types) {
      int const most = detail::is_complex(dtype) ? 40 : 64;
      for (int size = 1; size <= (operation.needs.reach == op::Reach::rows ? most : 12); ++size) {
        SCOPED_TRACE((Problem{&operation, dtype, size}));
        expect_launchable(cuda::find_tuning(operation, dtype, size, size).value_or(Tuning{}));
      }
      EXPECT_EQ(cuda::find_tuning(operation, dtype, 65, 65), std::nullopt);
    }
  }
}

TEST(Tuning, AnOverrideLastsUntilItIsWithdrawn) {
  auto const find = [] {
    return cuda::find_tuning(detail::builtin_v<op::Inv>, DType::float32, 4, 4);
  };
  std::optional<Tuning> const usual = find();
  Tuning const trial{16, 96, 40};
  cuda::override_tuning(trial);
  EXPECT_EQ(find(), trial);
  cuda::override_tuning(std::nullopt);
  EXPECT_EQ(find(), usual);
}

}  // namespace
}  // namespace shoal::test
