// The public functions on host and device pointers: their results, layouts and failures.
#include <gtest/gtest.h>

#include <shoal/shoal.hpp>

#include "support/backends.hpp"
#include "support/example.hpp"

namespace shoal::test {
namespace {

class Api : public OnEachBackend {
 protected:
  /// Inverts the example times `unit`.
  template <class T>
  void expect_inverse(T unit) {
    auto const a = store(times(unit, example.a));
    auto const out = blank<T>(9);
    inv(batch<T const>(a.data(), 1, 3, 3), batch(out.data(), 1, 3, 3));
    EXPECT_TRUE(are_near(out.read(), times(T(1) / unit, example.inverse)));
    EXPECT_EQ(a.read(), times(unit, example.a));
  }

  /// Matrices 1 and 4 are singular, and matrix 3 is not finite.
  Buffer<double> mixed() const {
    return store(
        join({example.a, example.singular, example.a, example.not_finite, example.singular}));
  }

  Numbers mixed_inverses() const {
    return join({example.inverse, example.failed, example.inverse, example.failed, example.failed});
  }

  Example const example{};
};

TEST_P(Api, LuFactorGivesLapacksFactors) {
  auto const a = store(example.a);
  auto const lu = blank(9);
  auto const piv = blank<std::int32_t>(3);
  lu_factor(batch(a.data(), 1, 3, 3), batch(lu.data(), 1, 3, 3), batch(piv.data(), 1, 3));
  EXPECT_TRUE(are_near(lu.read(), example.lu));
  EXPECT_EQ(piv.read(), example.piv);
}

TEST_P(Api, LuFactorTakesRectangles) {
  auto const a = store(example.a);
  auto const lu = blank(6);
  auto const piv = blank<std::int32_t>(2);
  lu_factor(batch(a.data(), 1, 3, 2, {9, 3, 1}), batch(lu.data(), 1, 3, 2),
            batch(piv.data(), 1, 2));
  EXPECT_TRUE(are_near(lu.read(), {4, 4, 0.5, 2, 0.25, 0.5}));
  EXPECT_EQ(piv.read(), (Integers{1, 2}));
}

TEST_P(Api, InvTakesEveryFloatingType) {
  expect_inverse(1.0F);
  expect_inverse(1.0);
  expect_inverse(std::complex<float>(0, 1));
  expect_inverse(std::complex<double>(0, 1));
}

TEST_P(Api, IntegersAreComputedInDouble) {
  auto const a = store(times(std::int16_t{1}, example.a));
  auto const out = blank(9);
  inv(batch(a.data(), 1, 3, 3), batch(out.data(), 1, 3, 3));
  EXPECT_TRUE(are_near(out.read(), example.inverse));
}

TEST_P(Api, SolveTakesVectorsAndMatrices) {
  auto const a = store(example.a);
  auto const b = store(example.a_times_x);
  auto const x = blank(3);
  solve(batch(a.data(), 1, 3, 3), batch(b.data(), 1, 3), batch(x.data(), 1, 3));
  EXPECT_TRUE(are_near(x.read(), example.x));

  auto const quotient = blank(9);
  solve(batch(a.data(), 1, 3, 3), batch(a.data(), 1, 3, 3), batch(quotient.data(), 1, 3, 3));
  EXPECT_TRUE(are_near(quotient.read(), {1, 0, 0, 0, 1, 0, 0, 0, 1}));
}

TEST_P(Api, LuSolveSolvesEachForm) {
  using Complex = std::complex<double>;
  Complex const i(0, 1);
  std::vector<Complex> factors = times(i, example.lu);  // of i A, whose L is that of A
  for (int const below_diagonal : {3, 6, 7}) factors[below_diagonal] /= i;
  auto const lu = store(factors);
  auto const piv = store(example.piv);
  auto const solution = [&](Transpose form, std::vector<Complex> const& right_hand_side) {
    auto const b = store(right_hand_side);
    auto const x = blank<Complex>(3);
    lu_solve(batch(lu.data(), 1, 3, 3), batch(piv.data(), 1, 3), batch(b.data(), 1, 3),
             batch(x.data(), 1, 3), form);
    return x.read();
  };
  std::vector<Complex> const x = times(Complex(1), example.x);
  EXPECT_TRUE(are_near(solution(Transpose::none, times(i, example.a_times_x)), x));
  EXPECT_TRUE(are_near(solution(Transpose::transpose, times(i, example.transpose_times_x)), x));
  EXPECT_TRUE(
      are_near(solution(Transpose::conjugate_transpose, times(-i, example.transpose_times_x)), x));
}

TEST_P(Api, NoMatrixFailsInDet) {
  auto const a = mixed();
  auto const out = blank(5);
  det(batch(a.data(), 5, 3, 3), batch(out.data(), 5));
  EXPECT_TRUE(are_near(out.read(), {example.determinant, 0, example.determinant, not_a_number, 0}));
}

TEST_P(Api, SlogdetGivesASignAndALogarithm) {
  auto const a = store(join({example.a, times(-2.0, example.a)}));
  auto const sign = blank(2);
  auto const log = blank(2);
  slogdet(batch(a.data(), 2, 3, 3), batch(sign.data(), 2), batch(log.data(), 2));
  EXPECT_TRUE(are_near(sign.read(), {-1, 1}));
  EXPECT_TRUE(are_near(log.read(), {std::log(8.0), std::log(64.0)}));
}

TEST_P(Api, FollowsStridesAndLeavesTheGapsAlone) {
  // Every other matrix, backwards, goes to rows that have a gap after them.
  auto const a = store(join({times(2.0, example.a), example.not_finite, example.a}));
  auto const out = blank(24);
  inv(batch(a.data() + 18, 2, 3, 3, {-18, 3, 1}), batch(out.data(), 2, 3, 3, {12, 4, 1}));
  Numbers const inverses = join({example.inverse, times(0.5, example.inverse)});
  Numbers expected(24, untouched);
  for (int i = 0; i < 18; ++i) expected[i + i / 3] = inverses[i];
  EXPECT_TRUE(are_near(out.read(), expected));
}

TEST_P(Api, TransposedMeansColumnMajor) {
  auto const a = store(example.a);
  auto const out = blank(9);
  inv(batch(a.data(), 1, 3, 3).transposed(), batch(out.data(), 1, 3, 3));
  EXPECT_TRUE(are_near(out.read(), example.transposed_inverse));
  inv(batch(a.data(), 1, 3, 3).transposed(), batch(out.data(), 1, 3, 3).transposed());
  EXPECT_TRUE(are_near(out.read(), example.inverse));
}

TEST_P(Api, AnInputOfCountOneServesEveryMatrix) {
  auto const a = store(join({example.a, times(2.0, example.a)}));
  auto const b = store(join({example.a_times_x, times(3.0, example.a_times_x)}));
  auto const x = blank(6);
  solve(batch(a.data(), 1, 3, 3), batch(b.data(), 2, 3), batch(x.data(), 2, 3));
  EXPECT_TRUE(are_near(x.read(), join({example.x, times(3.0, example.x)})));
  solve(batch(a.data(), 2, 3, 3), batch(b.data(), 1, 3), batch(x.data(), 2, 3));
  EXPECT_TRUE(are_near(x.read(), join({example.x, times(0.5, example.x)})));
}

TEST_P(Api, WorksInPlace) {
  auto const a = store(example.a);
  auto const b = store(example.a_times_x);
  solve(batch(a.data(), 1, 3, 3), batch(b.data(), 1, 3), batch(b.data(), 1, 3));
  EXPECT_TRUE(are_near(b.read(), example.x));
  inv(batch(a.data(), 1, 3, 3), batch(a.data(), 1, 3, 3));
  EXPECT_TRUE(are_near(a.read(), example.inverse));
}

TEST_P(Api, AnOutputMayOverlapPartOfAnInput) {
  auto const a = store(join({example.a, times(2.0, example.a), example.singular}));
  inv(batch(a.data(), 2, 3, 3), batch(a.data() + 9, 2, 3, 3));
  EXPECT_TRUE(are_near(a.read(), join({example.a, example.inverse, times(0.5, example.inverse)})));
}

TEST_P(Api, AnEmptyBatchWritesNothing) {
  auto const out = blank(9);
  inv(batch<double>(nullptr, 0, 3, 3), batch(out.data(), 0, 3, 3));
  EXPECT_EQ(out.read(), Numbers(9, untouched));
}

TEST_P(Api, LinAlgErrorListsTheSingularAndTheRestAreComplete) {
  auto const a = mixed();
  auto const out = blank(45);
  try {
    inv(batch(a.data(), 5, 3, 3), batch(out.data(), 5, 3, 3));
    FAIL() << "nothing was thrown";
  } catch (LinAlgError const& error) {
    EXPECT_EQ(error.indices(), (std::vector<std::int64_t>{1, 4}));
    EXPECT_PRED_FORMAT2(testing::IsSubstring, "shoal.inv: 2 of 5 matrices", error.what());
  }
  EXPECT_TRUE(are_near(out.read(), mixed_inverses()));
  EXPECT_NO_THROW(inv(batch(a.data(), 1, 3, 3), batch(out.data(), 1, 3, 3)));
}

TEST_P(Api, AnUncheckedCallReportsThroughInfo) {
  auto const a = mixed();
  auto const out = blank(45);
  auto const info = blank<std::int32_t>(6);
  inv(batch(a.data(), 5, 3, 3), batch(out.data(), 5, 3, 3), {.check = false, .info = info.data()});
  EXPECT_TRUE(are_near(out.read(), mixed_inverses()));
  EXPECT_EQ(info.read(), (Integers{0, 3, 0, -1, 3, untouched}));
}

TEST_P(Api, ASingularMatrixHasFactorsButNoSolution) {
  auto const a = store(example.singular);
  auto const b = store(example.x);
  auto const piv = blank<std::int32_t>(3);
  auto const info = blank<std::int32_t>(1);
  Batch const lu = batch(a.data(), 1, 3, 3);
  lu_factor(lu, lu, batch(piv.data(), 1, 3), {.info = info.data()});
  EXPECT_TRUE(are_near(a.read(), {2, 4, 6, 0.5, -1, -2, 0.5, 0, 0}));
  EXPECT_EQ(info.read(), Integers{3});
  EXPECT_THROW(lu_solve(lu, batch(piv.data(), 1, 3), batch(b.data(), 1, 3), batch(b.data(), 1, 3)),
               LinAlgError);
  EXPECT_TRUE(are_near(b.read(), Numbers(3, not_a_number)));
}

SHOAL_ON_EACH_BACKEND(Api);

}  // namespace
}  // namespace shoal::test
