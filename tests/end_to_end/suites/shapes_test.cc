// Faults of indexing: empty and size-1 dimensions, axes, alignment, grid limits, 32-bit offsets.

#include <fmt/core.h>

#include "tests/support/device_test.h"

namespace kw::test {
namespace {

class Shapes : public DeviceTest {
 protected:
  /// A kernel of the input `x` with one output for each expression.
  TestKernel of_x(const std::string& type, const std::vector<std::string>& expressions) const {
    std::string body;
    std::string outputs;
    for (std::size_t i = 0; i < expressions.size(); ++i) {
      body += fmt::format("y{} = {}\n", i, expressions[i]);
      outputs += fmt::format("{}y{}", i == 0 ? "" : ", ", i);
    }
    return kernel(fmt::format("kernel shapes(x: {}) {{\n{}return {}\n}}", type, body, outputs));
  }

  /// Odd axes are spelt from the end, and sets with the first axis keep their dimensions.
  static std::vector<std::string> over_every_set_of_axes(std::string_view op, int rank) {
    std::vector<std::string> calls;
    for (int set = 0; set < 1 << rank; ++set) {
      IntList axes;
      for (int axis = rank - 1; axis >= 0; --axis) {
        if ((set >> axis & 1) != 0) axes.push_back(axis % 2 == 0 ? axis : axis - rank);
      }
      calls.push_back(
          fmt::format("{}(x, axis={}, keepdims={})", op, format_list(axes), set % 2 == 1));
    }
    return calls;
  }
};

const Values kNothing = std::vector<double>{};

TEST_P(Shapes, AnEmptyReductionGivesItsIdentity) {
  const TestKernel empty =
      of_x("f32[3, 0]", {"sum(x, axis=1)", "prod(x, axis=1)", "mean(x, axis=1)", "var(x, axis=1)",
                         "all(x, axis=1)", "any(x, axis=1)", "logsumexp(x, axis=1)", "sum(x) + 2",
                         "sum(cast(x, i8), axis=1)"});
  EXPECT_TRUE(
      empty.gives({kNothing}, {{0, 0, 0}, {1}, {kNan}, {kNan}, {1}, {0}, {-kInf}, {2}, {0}}));
}

TEST_P(Shapes, AnEmptyResultNeedsNoLaunch) {
  const TestKernel empty =
      of_x("f32[0, 3]", {"sum(x, axis=1)", "argmax(x, axis=1)", "softmax(x, axis=0)", "x + 1"});
  const std::vector<HostTensor> outputs = empty.run({kNothing});
  EXPECT_EQ(outputs[0].shape(), Shape{0});
  EXPECT_TRUE(empty.program().launches.empty());
  EXPECT_TRUE(empty.verifies());
}

TEST_P(Shapes, AnEmptySliceBesideOtherWork) {
  const TestKernel sums = of_x("f32[4, 3]", {"sum(slice(x, axis=0, start=2, stop=2), axis=0)",
                                             "slice(x, axis=1, start=3)", "sum(x, axis=0)"});
  EXPECT_TRUE(sums.gives({{1}}, {{0}, kNothing, {4}}));
}

TEST_P(Shapes, DimensionsOfSizeOne) {
  EXPECT_TRUE(of_x("f32[130, 1, 1, 3]", {"sum(x, axis=-1)"}).gives({{1}}, {{3}}));
  EXPECT_TRUE(of_x("f32[1, 37, 1]", over_every_set_of_axes("sum", 3)).verifies());
  EXPECT_TRUE(of_x("f16[1, 1]", {"var(x)", "argmax(x)", "softmax(x, axis=0)", "logsumexp(x)"})
                  .gives({{5}}, {{0}, {0}, {1}, {5}}));
  EXPECT_TRUE(of_x("f32[]", {"sum(x)", "x * 2", "x"}).gives({{5}}, {{5}, {10}, {5}}));
}

TEST_P(Shapes, ANegativeAxisCountsFromTheEnd) {
  const std::vector<HostTensor> outputs =
      of_x("f32[2, 2]", {"sum(x, axis=-1, keepdims=true)"}).run({Values{1, 2, 3, 4}});
  EXPECT_EQ(outputs[0].shape(), (Shape{2, 1}));
  EXPECT_TRUE(holds(outputs[0], {3, 7}));
}

TEST_P(Shapes, EverySetOfAxes) {
  EXPECT_TRUE(of_x("f32[3, 7, 5, 12]", over_every_set_of_axes("sum", 4)).verifies());
  EXPECT_TRUE(of_x("i8[6, 35, 9]", over_every_set_of_axes("argmax", 3)).verifies());
}

TEST_P(Shapes, IndicesAreLogicalWhateverTheLayout) {
  EXPECT_TRUE(of_x("i8[33, 40] strides=[1, 33]", {"argmax(x)", "argmin(transpose(x))",
                                                  "argmax(slice(x, axis=0, step=-1), axis=0)"})
                  .verifies());
}

TEST_P(Shapes, ViewsOfViews) {
  const TestKernel views = of_x(
      "f32[6, 10, 12]",
      {"sum(reshape(transpose(x, [2, 0, 1]), [9, 80]), axis=1)",
       "slice(reshape(slice(x, axis=2, start=1, step=2), [-1]), axis=0, start=-3, step=-5) * 2",
       "sum(broadcast_to(max(x, axis=1, keepdims=true), [3, 6, 4, 12]), axis=[0, 3])",
       "transpose(sum(x, axis=0)) + iota([12, 10], axis=0, dtype=f32)",
       "reshape(x + min(x, axis=0), [8, 90]) - reshape(x, [8, 90])"});
  EXPECT_TRUE(views.verifies());
}

TEST_P(Shapes, AViewFromElementOne) {
  constexpr std::int64_t kCount = 1 << 20;
  const Values counting = Values::generate(kCount, [](std::int64_t i) { return index_of(i + 1); });
  for (const char* dtype : {"i32", "f64"}) {
    EXPECT_TRUE(of_x(fmt::format("{}[{}] offset=1", dtype, kCount), {"sum(x)"})
                    .gives({counting}, {{index_of(kCount / 2 * (kCount + 1))}}));
  }
  EXPECT_TRUE(of_x("f32[1048576] offset=1", {"sum(x)"}).gives({{1, 2, 3, 4}}, {{2621440}}));
}

TEST_P(Shapes, SixteenColumnsAtAPitchOfSeventeen) {
  const Values columns = Values::generate(16, index_of);
  const Values totals = Values::generate(16, [](std::int64_t i) { return index_of(40 * i); });
  EXPECT_TRUE(of_x("f32[40, 16] strides=[17, 1]", {"sum(x, axis=1)", "sum(x, axis=0)", "sum(x)"})
                  .gives({columns}, {{120}, totals, {4800}}));
}

TEST_P(Shapes, NoAlignmentIsAssumed) {
  for (const char* type :
       {"f32[9, 512] strides=[513, 1] offset=3", "f16[9, 512] strides=[516, 1] offset=4",
        "i8[9, 515] offset=7", "bf16[9, 512] strides=[1024, 2]", "f32[9, 512] strides=[0, 1]"}) {
    EXPECT_TRUE(of_x(type, {"sum(x, axis=1)", "max(x, axis=0)", "x + x"}).verifies()) << type;
  }
}

TEST_P(Shapes, OperandsOfDifferentAlignments) {
  const TestKernel mixed = kernel(R"(
    kernel mixed(a: f32[7, 1001] offset=1, b: f16[7, 1001] offset=6, c: i8[1001] offset=3) {
      y = a * cast(b, f32) + cast(c, f32)
      total = sum(y, axis=1)
      return y, total
    })");
  EXPECT_TRUE(mixed.verifies());
}

TEST_P(Shapes, MoreRowsThanAGridDimensionHolds) {
  const std::vector<std::string> each_axis = {"sum(x, axis=0)", "sum(x, axis=1)", "sum(x, axis=2)"};
  EXPECT_TRUE(of_x("f32[65537, 3]", {each_axis[0], each_axis[1]}).gives({{1}}, {{65537}, {3}}));
  EXPECT_TRUE(of_x("f32[3, 65537, 2]", each_axis).gives({{1}}, {{3}, {65537}, {2}}));
  EXPECT_TRUE(of_x("f32[70000, 70, 33]", each_axis).gives({{1}}, {{70000}, {70}, {33}}));
}

INSTANTIATE_TEST_SUITE_P(, Shapes, testing::ValuesIn(on_each_device()),
                         testing::PrintToStringParamName());

using HugeShapes = Shapes;

TEST_P(HugeShapes, OffsetsPastThirtyOneAndThirtyTwoBits) {
  for (const std::int64_t zero_rows : {1 << 22, 1 << 23}) {
    Values input = {0};
    for (std::int64_t i = 0; i < 512; ++i) input.set(zero_rows * 512 + i, 1);
    const TestKernel huge =
        of_x(fmt::format("u8[{}, 512]", zero_rows + 1),
             {"sum(x, axis=1)", "sum(x, axis=0)", "argmax(x)", "slice(x, axis=0, start=-2) + 1"});
    const Values last_rows = Values::generate(1024, [](std::int64_t i) { return i < 512 ? 1 : 2; });
    EXPECT_TRUE(huge.gives(
        {input}, {Values{0}.set(zero_rows, 512), {1}, {index_of(zero_rows * 512)}, last_rows}));
  }
}

TEST_P(HugeShapes, MoreTermsThanThirtyTwoBitsCount) {
  EXPECT_TRUE(of_x("u8[1]", {"sum(broadcast_to(x, [4294967301]))"}).gives({{1}}, {{4294967301}}));
}

INSTANTIATE_TEST_SUITE_P(, HugeShapes, testing::ValuesIn(on_gpu()),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace kw::test
