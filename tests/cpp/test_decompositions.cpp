// The C++ interface to the decompositions, on both back ends, with results that are written out.
#include <gtest/gtest.h>

#include <cmath>
#include <numbers>

#include <shoal/shoal.hpp>

#include "support/backends.hpp"
#include "support/example.hpp"

namespace shoal::test {
namespace {

using Decompositions = OnEachBackend;

TEST_P(Decompositions, QrHasLapacksSigns) {
  auto const column = store<double>({3, 4});
  auto const q = blank(4);
  auto const r = blank(2);
  Batch const a = batch(column.data(), 1, 2, 1);
  qr(a, batch(q.data(), 1, 2, 2), batch(r.data(), 1, 2, 1), Basis::complete);
  EXPECT_TRUE(are_near(q.read(), {-0.6, -0.8, -0.8, 0.6}));
  EXPECT_TRUE(are_near(r.read(), {-5, 0}));
  qr_r(a, batch(r.data() + 1, 1, 1, 1));
  EXPECT_TRUE(are_near(r.read(), {-5, -5}));
  EXPECT_THROW(qr(a, batch(q.data(), 1, 2, 2), batch(r.data(), 1, 2, 1)), std::invalid_argument);
}

TEST_P(Decompositions, HermitianOnesReadOneTriangle) {
  // [[16, 12], [12, 9]] + 25 I has the eigenvalues 25 and 50.
  auto const upper = store<double>({41, 12, not_a_number, 34});
  auto const metric = store<double>({25, 0, not_a_number, 25});
  auto const values = blank(2);
  auto const result = blank(4);
  Batch const a = batch(upper.data(), 1, 2, 2);
  Batch const b = batch(metric.data(), 1, 2, 2);
  Batch const w = batch(values.data(), 1, 2);
  Batch const v = batch(result.data(), 1, 2, 2);

  EXPECT_THROW(eigvalsh(a, w), LinAlgError);
  eigh(a, w, v, Uplo::upper);
  EXPECT_TRUE(are_near(values.read(), {25, 50}));
  EXPECT_TRUE(are_near(result.read(), {-0.6, 0.8, 0.8, 0.6}));
  eigh(a, b, w, v, Uplo::upper);
  EXPECT_TRUE(are_near(result.read(), {-0.12, 0.16, 0.16, 0.12}));
  eigvalsh(b, a, w, Uplo::upper);
  EXPECT_TRUE(are_near(values.read(), {0.5, 1}));
  funmh(b, v, Function::invsqrt, Uplo::upper);
  EXPECT_TRUE(are_near(result.read(), {0.2, 0, 0, 0.2}));
}

TEST_P(Decompositions, ThoseOfTheSvd) {
  auto const entries = store<double>({0, 3, 2, 0});
  auto const first = blank(4);
  auto const second = blank(4);
  auto const values = blank(2);
  Batch const a = batch(entries.data(), 1, 2, 2);
  Batch const x = batch(first.data(), 1, 2, 2);
  Batch const y = batch(second.data(), 1, 2, 2);
  Batch const s = batch(values.data(), 1, 2);

  svdvals(a, s);
  EXPECT_TRUE(are_near(values.read(), {3, 2}));
  svd(a, x, s, y);
  EXPECT_TRUE(are_near(join({first.read(), second.read()}), {1, 0, 0, 1, 0, 1, 1, 0}));
  polar(a, x, y, Side::left);
  EXPECT_TRUE(are_near(join({first.read(), second.read()}), {0, 1, 1, 0, 3, 0, 0, 2}));
  proper_polar(a, x, y);
  EXPECT_TRUE(are_near(join({first.read(), second.read()}), {0, 1, -1, 0, -2, 0, 0, 3}));
  pinv(a, x, 0.9);
  EXPECT_TRUE(are_near(first.read(), {0, 0, 1.0 / 3, 0}));
}

TEST_P(Decompositions, LeastSquaresIsShortest) {
  auto const ones = store<double>(Numbers(8, 1));
  auto const b = store<double>({0, 2, 0, 2});
  auto const x = blank(2);
  auto const residual = blank(1);
  auto const rank = store<std::int32_t>({7});
  auto const s = blank(2);
  lstsq(batch(ones.data(), 1, 4, 2), batch(b.data(), 1, 4), batch(x.data(), 1, 2),
        batch(residual.data(), 1, 1), batch(rank.data(), 1), batch(s.data(), 1, 2));
  EXPECT_TRUE(
      are_near(join({x.read(), residual.read(), s.read()}), {0.5, 0.5, 4, std::sqrt(8), 0}));
  EXPECT_EQ(rank.read(), Integers{1});
}

TEST_P(Decompositions, ExpmMayBeInPlace) {
  auto const entries = store<double>({1, 2, 0, 1});
  Batch const a = batch(entries.data(), 1, 2, 2);
  expm(a, a);
  EXPECT_TRUE(are_near(entries.read(), times(std::numbers::e, {1, 2, 0, 1})));
}

SHOAL_ON_EACH_BACKEND(Decompositions);

}  // namespace
}  // namespace shoal::test
