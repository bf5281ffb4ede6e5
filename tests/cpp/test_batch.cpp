// Reasoning about strides, against lists of the addresses that they give.
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <vector>

#include "batch/job.hpp"
#include "batch/overlap.hpp"
#include "support/reference.hpp"

namespace shoal::test {
namespace {

using core::Offset;
using detail::Array;
using detail::Dims;

/// Where each element is, in C order.
std::vector<Offset> offsets_of(Array const& array) {
  std::vector<Offset> offsets{0};
  for (int axis = 0; axis < array.ndim(); ++axis) {
    std::vector<Offset> longer;
    for (Offset const offset : offsets) {
      for (Offset i = 0; i < array.shape[axis]; ++i) {
        longer.push_back(offset + i * array.strides[axis]);
      }
    }
    offsets.swap(longer);
  }
  return offsets;
}

std::string describe(Array const& array) {
  return detail::to_string(array.shape) + " with strides " + detail::to_string(array.strides);
}

class Overlap : public testing::Test {
 protected:
  Array view(Offset start, Dims const& shape, Dims const& strides, DType dtype = DType::float32) {
    return {&memory_[memory_.size() / 2] + start, dtype, true, shape, strides};
  }

  Array random_view() {
    constexpr std::array types{DType::uint8, DType::int16, DType::float32, DType::float64};
    Array array = view(random_.between(-24, 24), {}, {}, types.at(random_.between(0, 3)));
    int const unit =
        std::array{1, 2, 4, 8}.at(random_.between(0, 3));  // shared factors let arrays interleave
    for (int axes = random_.between(0, 3); axes > 0; --axes) {
      int const extent = random_.between(0, 4);
      array.add_axis(extent, unit * random_.between(-6, 6));
    }
    return array;
  }

  /// Sorted, and repeated if several elements have them.
  static std::vector<char*> bytes_of(Array array) {
    array.add_axis(detail::size_of(array.dtype), 1);
    std::vector<char*> bytes;
    for (Offset const offset : offsets_of(array)) bytes.push_back(array.data + offset);
    std::sort(bytes.begin(), bytes.end());
    return bytes;
  }

 private:
  std::array<char, 1024> memory_{};
  Random random_;
};

TEST_F(Overlap, NeverMissesAByteThatTwoArraysShare) {
  int shared = 0;
  for (int trial = 0; trial < 20000; ++trial) {
    Array const a = random_view();
    Array const b = random_view();
    std::vector<char*> const of_a = bytes_of(a);
    auto const is_in_a = [&](char* byte) {
      return std::binary_search(of_a.begin(), of_a.end(), byte);
    };
    if (std::ranges::none_of(bytes_of(b), is_in_a)) continue;
    ++shared;
    ASSERT_TRUE(may_overlap(a, b))
        << describe(a) << ", and " << b.data - a.data << " bytes on, " << describe(b);
  }
  EXPECT_GT(shared, 2000);
}

TEST_F(Overlap, NeverMissesAByteThatTwoElementsShare) {
  int shared = 0;
  for (int trial = 0; trial < 10000; ++trial) {
    Array const array = random_view();
    std::vector<char*> const bytes = bytes_of(array);
    if (std::adjacent_find(bytes.begin(), bytes.end()) == bytes.end()) continue;
    ++shared;
    ASSERT_TRUE(may_overlap_itself(array)) << describe(array);
  }
  EXPECT_GT(shared, 1000);
}

TEST_F(Overlap, ClearsOrdinarySlices) {
  EXPECT_FALSE(may_overlap(view(0, {8}, {4}), view(32, {8}, {4}))) << "halves";
  EXPECT_FALSE(may_overlap(view(0, {8}, {8}), view(4, {8}, {8}))) << "even and odd";
  EXPECT_FALSE(may_overlap(view(0, {8}, {8}), view(60, {8}, {-8}))) << "odd, backwards";
  EXPECT_FALSE(may_overlap(view(0, {5, 3, 3}, {48, 16, 4}), view(12, {5, 3}, {48, 16})))
      << "[A | b]";
  EXPECT_FALSE(may_overlap(view(0, {8}, {4}), view(8, {0}, {4}))) << "empty";

  EXPECT_FALSE(may_overlap_itself(view(0, {5, 3, 3}, {4, -60, 20}))) << "transposed and reversed";
  EXPECT_FALSE(may_overlap_itself(view(0, {1, 3}, {0, 4}))) << "an axis of length 1";
  EXPECT_FALSE(may_overlap_itself(view(0, {0, 3}, {4, 0}))) << "empty";
}

/// A job with two operands and `info`, whose strides these are.
detail::Job job_with(Dims const& shape, std::array<Dims, 3> const& strides) {
  detail::Job job{};
  job.rank = shape.size();
  job.operand_count = 2;
  job.operands[0].rows = job.operands[0].cols = 1;
  job.info = job.operands[1] = job.operands[0];
  std::ranges::copy(shape, job.shape);
  std::ranges::copy(strides[0], job.operands[0].batch_strides);
  std::ranges::copy(strides[1], job.operands[1].batch_strides);
  std::ranges::copy(strides[2], job.info.batch_strides);
  return job;
}

std::vector<Offset> simplified_shape(detail::Job job) {
  simplify_batch(job);
  return {job.shape, job.shape + job.rank};
}

TEST(SimplifyBatch, MergesAxesOnlyIfEveryOperandAllows) {
  using Shape = std::vector<Offset>;
  Dims const shape{2, 1, 3, 4};
  Dims const dense{12, 99, 4, 1};
  Dims const backwards{-12, 0, -4, -1};
  Dims const broadcast{0, 0, 0, 0};
  Dims const gapped{13, 0, 4, 1};
  EXPECT_EQ(simplified_shape(job_with(shape, {dense, backwards, broadcast})), Shape{24});
  EXPECT_EQ(simplified_shape(job_with(shape, {dense, gapped, dense})), (Shape{2, 12}));
  EXPECT_EQ(simplified_shape(job_with(shape, {dense, dense, gapped})), (Shape{2, 12}));
  EXPECT_EQ(simplified_shape(job_with(shape, {Dims{3, 0, 1, 0}, dense, dense})), (Shape{6, 4}));
  EXPECT_EQ(simplified_shape(job_with({}, {})), Shape{1});
}

TEST(SimplifyBatch, KeepsEveryMatrixWhereItWas) {
  Random random;
  for (int trial = 0; trial < 2000; ++trial) {
    Dims shape;
    for (int axes = random.between(0, 5); axes > 0; --axes) shape.push_back(random.between(1, 3));
    std::array<Dims, 3> strides;
    for (Dims& own : strides) {
      own = detail::dense_strides(shape, random.between(-2, 2));
      for (Offset& stride : own) stride += random.between(0, 9) == 0 ? 1 : 0;
    }
    detail::Job const before = job_with(shape, strides);
    detail::Job after = before;
    simplify_batch(after);
    SCOPED_TRACE(trial);
    ASSERT_GE(after.rank, 1);
    for (int i = 0; i < 2; ++i) {
      ASSERT_EQ(offsets_of(as_array(after, after.operands[i])),
                offsets_of(as_array(before, before.operands[i])));
    }
    ASSERT_EQ(offsets_of(as_array(after, after.info)), offsets_of(as_array(before, before.info)));
  }
}

}  // namespace
}  // namespace shoal::test
