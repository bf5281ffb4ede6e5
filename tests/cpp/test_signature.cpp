// The parser of operations' signatures.
#include <gtest/gtest.h>

#include <stdexcept>
#include <string>

#include "batch/signature.hpp"

namespace shoal::test {
namespace {

using detail::Role;
using detail::Signature;

static_assert(Signature("(n,n) a -> () out").outputs() == 1,
              "the CPU's kernels parse at compile time");

TEST(Signature, SharesExtentsBetweenOperands) {
  Signature const solve("(n,n) a, (n,k*?) b -> (n,k*?) out");
  EXPECT_EQ(solve.inputs, 2);
  EXPECT_EQ(solve.outputs(), 1);
  ASSERT_EQ(solve.extent_count, 2);
  EXPECT_EQ(solve.extents[0].name, "n");
  EXPECT_EQ(solve.extents[1].name, "k");
  EXPECT_EQ(solve.operands[1].name, "b");
  EXPECT_EQ(solve.operands[0].extents, (std::array{0, 0}));
  EXPECT_EQ(solve.operands[1].extents, (std::array{0, 1}));
  EXPECT_EQ(solve.operands[2].extents, (std::array{0, 1}));
}

TEST(Signature, MarksStreamedAndOptionalExtents) {
  Signature const signature("(m*,k?) a -> (k) x");
  EXPECT_TRUE(signature.is_streamed(0, 0));
  EXPECT_FALSE(signature.is_streamed(0, 1));
  EXPECT_FALSE(signature.is_streamed(1, 1)) << "a vector has no columns to stream";
  EXPECT_FALSE(signature.extents[0].optional);
  EXPECT_TRUE(signature.extents[1].optional);
}

TEST(Signature, GivesEachOperandARankAndAType) {
  Signature const signature("  ( m , n )a->int(min)piv_2 , real () size ");
  ASSERT_EQ(signature.operand_count, 3);
  EXPECT_EQ(signature.operands[1].name, "piv_2");
  constexpr std::array types{DType::complex64, DType::int32, DType::float32};
  for (int i = 0; i < 3; ++i) {
    EXPECT_EQ(signature.operands[i].ndim, 2 - i);
    EXPECT_EQ(dtype_for(signature.operands[i].role, DType::complex64), types.at(i));
  }
}

TEST(Signature, MayHaveNoOutput) {
  Signature const signature("int (n) piv ->");
  EXPECT_EQ(signature.outputs(), 0);
  EXPECT_EQ(signature.operands[0].role, Role::index);
}

TEST(Signature, RefusesWhatIsMalformed) {
  for (char const* const source :
       {"", "->", "-> () x", "(n) a", "(n) -> () x", "(n a -> () x", "n) a -> () x",
        "(n,) a -> () x", "(l,m,n) a -> () x", "(n) a, -> () x", "(n) a -> () x,",
        "(n) a -> () x y", "(n) a -> () x -> () y", "half (n) a -> () x", "(*) a -> () x"}) {
    EXPECT_THROW(Signature{source}, std::invalid_argument) << source;
  }
}

TEST(Signature, HasRoomForTheMostOperandsAndNoMore) {
  std::string source = "(m,n) a";
  for (int i = 1; i < detail::max_operands; ++i) {
    source.append(", (m")
        .append(std::to_string(i))
        .append(",n")
        .append(std::to_string(i))
        .append(") a");
  }
  source += " ->";
  EXPECT_EQ(Signature(source).extent_count, detail::max_extents);
  source += " () x";
  EXPECT_THROW(Signature{source}, std::invalid_argument);
}

}  // namespace
}  // namespace shoal::test
