#include "codegen/fusion/access.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>

#include "harness/correctness/fuzz/dice.h"
#include "ir/graph.h"

namespace kw::test {
namespace {

std::int64_t position_at(const Access& access, const Shape& shape, std::int64_t flat) {
  std::int64_t position = access.offset;
  for (std::size_t d = shape.size(); d-- > 0;) {
    position += flat % shape[d] * access.strides[d];
    flat /= shape[d];
  }
  return position;
}

TEST(Runs, JoinOnlyWhereOneContinuesTheOther) {
  const std::array<kw::Run, 5> runs = {{{2, 13}, {3, 4}, {1, 99}, {2, 2}, {2, 1}}};
  const std::vector<kw::Run> merged = merge_runs(runs);
  ASSERT_EQ(merged.size(), 2);
  EXPECT_EQ(std::pair(merged[0].extent.hint(), merged[0].stride.hint()), std::pair(2L, 13L));
  EXPECT_EQ(std::pair(merged[1].extent.hint(), merged[1].stride.hint()), std::pair(12L, 1L));
}

TEST(AxisIndex, CountsThroughInterleavedDimensions) {
  const std::vector<Dim> dims = {{2, false}, {3, true}, {5, false}, {7, true}};
  EXPECT_EQ(axis_index(dims, false).strides, (Extents{5, 0, 1, 0}));
  EXPECT_EQ(axis_index(dims, true).strides, (Extents{0, 7, 0, 1}));
  EXPECT_EQ(axis_extent(dims, true), 21);
}

TEST(Remap, FollowsAReversedWalk) {
  const std::vector<Dim> dims = {{3}, {4}};
  const auto outcome = remap({{-4, -1}, 11}, dims, {3, 4}, {{1, 10}, 5});
  EXPECT_EQ(std::get<Access>(outcome), (Access{{-1, -10}, 37}));
}

TEST(Remap, AsksToSplitADimensionThatSpansTwoRuns) {
  const std::vector<Dim> dims = {{12}};
  const auto split = std::get<DimSplit>(remap({{1}}, dims, {3, 4}, {{1, 3}}));
  EXPECT_EQ(split.dim, 0);
  EXPECT_EQ(split.inner, 4);
}

TEST(Remap, GivesUpWhereStepsCarry) {
  const std::vector<Dim> dims = {{4}, {3}};
  EXPECT_TRUE(std::holds_alternative<NotAffine>(remap({{3, 1}}, dims, {3, 4}, {{1, 3}})));
}

TEST(Remap, AgreesWithCountingElementByElement) {
  Dice dice(1);
  int affine = 0;
  int splits = 0;
  for (int trial = 0; trial < 20000; ++trial) {
    Shape shape;
    Access layout{.offset = dice.below(5)};
    for (int axis = 0; axis < 3; ++axis) {
      shape.push_back(dice.pick(IntList{1, 2, 3, 4, 6}));
      layout.strides.push_back(dice.pick(IntList{0, 1, 2, 4, 12, -1, -4}));
    }
    std::vector<Dim> dims = {{dice.pick(IntList{2, 3, 4, 12})}, {dice.pick(IntList{2, 3, 8})}};
    Access flat{{dice.below(17) - 8, dice.below(5) - 2}};
    std::int64_t span = 0;
    for (std::size_t d = 0; d < dims.size(); ++d) {
      flat.offset -= std::min<std::int64_t>(flat.strides[d], 0) * (dims[d].extent - 1);
      span += std::abs(flat.strides[d]) * (dims[d].extent - 1);
    }
    if (span >= element_count(shape)) continue;
    flat.offset += dice.one_in(2) ? 0 : dice.below(element_count(shape) - span);

    auto outcome = remap(flat, dims, to_extents(shape), layout);
    for (; std::holds_alternative<DimSplit>(outcome); ++splits) {
      split_dim(dims, std::get<DimSplit>(outcome));
      split_dim(flat, std::get<DimSplit>(outcome));
      outcome = remap(flat, dims, to_extents(shape), layout);
    }
    if (!std::holds_alternative<Access>(outcome)) continue;
    ++affine;
    Shape space;
    for (const Dim& dim : dims) space.push_back(dim.extent);
    for (std::int64_t i = 0; i < element_count(space); ++i) {
      ASSERT_EQ(position_at(std::get<Access>(outcome), space, i),
                position_at(layout, shape, position_at(flat, space, i)))
          << "trial " << trial;
    }
  }
  EXPECT_GT(affine, 1000);
  EXPECT_GT(splits, 1000);
}

}  // namespace
}  // namespace kw::test
