// The decompositions on teams of threads give what the CPU's lanes do. The sign rule makes the
// vectors comparable, and the Python tests judge the accuracy of the lanes.
#include <gtest/gtest.h>

#include <limits>

#include "batch/text.hpp"
#include "cpu/driver.hpp"
#include "support/host_team.hpp"
#include "support/jobs.hpp"

namespace shoal::test {
namespace {

using enum detail::Holding;

using OfAnyShape =
    op::Table<op::QrR, op::CompleteQr, op::FullSvd, op::Svdvals, op::Polar, op::Lstsq, op::Pinv>;
using OfSquares = op::Table<op::Qr, op::Eigh, op::GeneralisedEigh, op::Funmh, op::Svd, op::Expm>;

std::vector<HostTeam> teams() {
  return {
      make_team<float, 4, everything, 7, 7, any_extent>(OfSquares{}),
      make_team<core::Complex<double>, 2, nothing, any_extent, any_extent, any_extent>(OfSquares{}),
      make_team<double, 4, everything, 14, 14, any_extent>(op::Table<op::Qr, op::Funmh, op::Svd>{}),
      make_team<core::Complex<double>, 2, everything, 35, 6, any_extent>(OfAnyShape{}),
      make_team<float, 4, nothing, any_extent, any_extent, any_extent>(OfAnyShape{}),
  };
}

class DecomposingTeam : public testing::TestWithParam<HostTeam> {
 protected:
  /// Calls `body(operation, inputs)` for each operation and shape that the team has.
  template <class Body>
  void each_problem(Body const& body) {
    HostTeam const& team = GetParam();
    std::vector<std::pair<int, int>> shapes{{team.rows, team.cols}};
    if (team.holding == nothing) shapes = {{1, 1}, {6, 6}, {9, 2}, {3, 10}};
    for (auto const& [operation, member] : team.members) {
      auto const& first = operation->signature.operands[0];
      bool const is_square = first.extents[0] == first.extents[1];
      for (auto const& [m, n] : shapes) {
        if (is_square && m != n) continue;
        SCOPED_TRACE(detail::text(operation->type, ' ', m, " x ", n));
        std::vector<Matrix> inputs{is_square ? definite(n) : random_.matrix(m, n, team.dtype)};
        if (operation->signature.inputs == 2) {
          inputs.push_back(is_square ? definite(n) : random_.matrix(m, 6, team.dtype));
        }
        body(*operation, inputs);
      }
    }
  }

 private:
  Matrix definite(int n) {
    Matrix a = random_.matrix(n, n, GetParam().dtype);
    for (int i = 0; i < n; ++i) a(i, i) = n + i;
    return a;
  }

  Random random_;
};

TEST_P(DecomposingTeam, AgreesWithLanes) {
  each_problem([](detail::Operation const& operation, std::vector<Matrix> const& inputs) {
    std::vector<std::vector<Matrix>> batches;
    batches.reserve(inputs.size());
    for (Matrix const& input : inputs) batches.push_back({input});
    StoredJob const lanes(operation, GetParam().dtype, batches);
    cpu::run(lanes.job());

    Outcome const outcome = GetParam().run(operation, inputs);
    EXPECT_EQ(outcome.status, 0);
    for (int i = 0; i < operation.signature.outputs(); ++i) {
      if (outcome.outputs[i].entries.empty()) continue;
      EXPECT_LE(relative_error(outcome.outputs[i], lanes.output(i)[0]),
                300 * epsilon_of(GetParam().dtype))
          << "output " << i;
    }
  });
}

TEST_P(DecomposingTeam, EndsAndSaysSoIfAnEntryIsNotFinite) {
  each_problem([](detail::Operation const& operation, std::vector<Matrix> inputs) {
    inputs.back()(inputs.back().rows - 1, 0) = std::numeric_limits<long double>::infinity();
    EXPECT_EQ(GetParam().run(operation, inputs).status, core::status_not_finite);
  });
}

INSTANTIATE_TEST_SUITE_P(, DecomposingTeam, testing::ValuesIn(teams()),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace shoal::test
