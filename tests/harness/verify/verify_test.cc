#include <gmock/gmock.h>

#include "harness/correctness/verify/verify_program.h"
#include "kernwright/error.h"
#include "tests/support/device_test.h"

namespace kw::test {
namespace {

using testing::Contains;
using testing::ContainsRegex;
using testing::HasSubstr;

constexpr const char* kRowSums = "kernel k(x: f32[8, 50]) {\n y = sum(x, axis=1)\n return y\n}";
constexpr const char* kSumOfRow = "float s = 0; for (int j = 0; j < 50; ++j) s += x[i * 50 + j];\n";

/// Hand-written kernels, in which thread `i` of one block has `x`, `y`, `scratch` and `tickets`.
class PlantedBugs : public DeviceTest {
 protected:
  Program program(const Graph& graph, const std::string& body, std::uint32_t threads) const {
    const TensorType& x = graph.nodes[graph.inputs[0].node].type;
    const TensorType& y = graph.nodes[graph.outputs[0].node].type;
    const std::string type = x.dtype == DType::f32 ? "float" : "int";
    return {.name = "k",
            .target = device().info().target,
            .source = "extern \"C\" __global__ void k(" + type + "* x, " + type +
                      "* y, float* scratch, int* tickets) {\nconst int i = threadIdx.x;\n" + body +
                      "\n}\n",
            .buffers = {{"x", BufferRole::input, x.dtype, element_count(x.shape)},
                        {"y", BufferRole::output, y.dtype, element_count(y.shape)},
                        {"scratch", BufferRole::scratch, DType::f32, 8},
                        {"tickets", BufferRole::zeroed, DType::i32, 8}},
            .launches = {{.kernel = "k",
                          .arguments = {BufferArgument{0}, BufferArgument{1}, BufferArgument{2},
                                        BufferArgument{3}},
                          .block = {threads}}}};
  }

  StageResult verify(const std::string& text, const std::string& body, std::uint32_t threads = 8,
                     const VerifySettings& settings = {}) const {
    const Graph graph = parse_kernel(text);
    return verify_program(graph, program(graph, body, threads), device(), settings);
  }

  StageResult verify_row_sums(const std::string& ending,
                              const VerifySettings& settings = {}) const {
    return verify(kRowSums, kSumOfRow + ending, 8, settings);
  }
};

/// The message of the finding of that kind in a result that failed.
std::string failure(const StageResult& result, std::string_view kind) {
  EXPECT_EQ(result.status, Status::fail) << to_string(result);
  const Finding* finding = result.finding(kind);
  return finding != nullptr ? finding->message : "no such finding";
}

TEST_P(PlantedBugs, ACorrectKernelPasses) {
  const StageResult result =
      verify_row_sums("tickets[i] = 1; scratch[i] = s; y[i] = scratch[i]; tickets[i] = 0;");
  EXPECT_EQ(result.status, Status::pass) << to_string(result);
  EXPECT_EQ(result.ran_on, is_emulated() ? RanOn::emulator : RanOn::gpu);
  EXPECT_THAT(result.summary,
              HasSubstr("random, whole numbers, NaNs, infinities, large mean, zeros"));
}

TEST_P(PlantedBugs, AWrongElementIsNamedWithItsValuesAndBound) {
  const StageResult result = verify_row_sums("y[i] = i == 5 ? 1000 : s;", {.seed = 42});
  EXPECT_THAT(failure(result, "mismatch"),
              ContainsRegex("1 of the 8 .*\ny\\[5\\]: got 1000.0, wanted -?[0-9].*, bound [0-9]"));
  EXPECT_THAT(result.notes, Contains(HasSubstr("'random' inputs, round 1 of 1, seed 42")));
}

TEST_P(PlantedBugs, TheSeedAloneChoosesTheInputs) {
  const auto message = [&](std::uint64_t seed) {
    return failure(verify_row_sums("y[i] = -s;", {.seed = seed}), "mismatch");
  };
  EXPECT_EQ(message(1), message(1));
  EXPECT_NE(message(1), message(2));
}

TEST_P(PlantedBugs, AnUnwrittenElement) {
  EXPECT_THAT(failure(verify_row_sums("if (i != 7) y[i] = s;"), "unwritten"), HasSubstr("y[7]"));
}

TEST_P(PlantedBugs, AnUnwrittenElementWhoseRightValueIsThePoison) {
  const StageResult result =
      verify("kernel k(x: i32[8]) {\n y = x | -1\n return y\n}", "if (i != 2) y[i] = -1;");
  EXPECT_THAT(failure(result, "unwritten"), HasSubstr("y[2]"));
  EXPECT_EQ(result.finding("mismatch"), nullptr);
}

TEST_P(PlantedBugs, AnOutputThatIsAssumedZero) {
  EXPECT_THAT(failure(verify_row_sums("y[i] += s;"), "mismatch"), ContainsRegex("got -?nan"));
}

TEST_P(PlantedBugs, AReadOfScratchThatWasNotWritten) {
  const StageResult result = verify_row_sums("y[i] = scratch[i] > s ? scratch[i] : s;");
  EXPECT_THAT(failure(result, is_emulated() ? "uninitialized_read" : "nondeterministic"),
              HasSubstr(is_emulated() ? "of 'scratch' has not been written" : "y[0]"));
  EXPECT_EQ(result.finding("mismatch"), nullptr);
}

TEST_P(PlantedBugs, WritesOutsideABuffer) {
  EXPECT_THAT(failure(verify_row_sums("y[i] = s; y[8] = 0;"), "out_of_bounds"),
              HasSubstr("element 8 of 'y'"));
  EXPECT_THAT(failure(verify_row_sums("y[i] = s; scratch[i - 1] = 0;"), "out_of_bounds"),
              HasSubstr("element -1 of 'scratch'"));
}

TEST_P(PlantedBugs, AReadPastAnInputWhoseValueIsMultipliedAway) {
  const StageResult result = verify_row_sums("y[i] = s + 0.0f * x[i * 50 + 50];");
  EXPECT_THAT(failure(result, is_emulated() ? "out_of_bounds" : "mismatch"),
              ContainsRegex(is_emulated() ? "element 400 of the input 'x'" : "y.7.: got -?nan"));
}

TEST_P(PlantedBugs, AWriteToAnInput) {
  EXPECT_THAT(failure(verify_row_sums("y[i] = s; if (i == 0) x[3] = 9;"), "input_changed"),
              HasSubstr("element 3 of the input 'x'"));
}

TEST_P(PlantedBugs, ACounterThatIsNotReset) {
  EXPECT_EQ(failure(verify_row_sums("y[i] = s; if (i == 4) tickets[i] += 1;"), "not_zeroed"),
            "element 4 of 'tickets' must be left zero, but is 1");
}

TEST_P(PlantedBugs, ARaceThatChangesNoValue) {
  if (!is_emulated()) GTEST_SKIP() << "only the emulator sees each access";
  EXPECT_THAT(failure(verify_row_sums("y[i] = s; scratch[0] = s;"), "race"),
              HasSubstr("element 0 of 'scratch'"));
  const StageResult harmless = verify_row_sums("y[i] = s; scratch[0] = 1;");
  EXPECT_EQ(harmless.status, Status::pass);
  EXPECT_THAT(harmless.notes, Contains(HasSubstr("warning: race")));
}

TEST_P(PlantedBugs, AFault) {
  if (!is_emulated()) GTEST_SKIP() << "a fault would spoil the GPU for this process's other tests";
  const std::string trap = "\n#ifdef __HIP__\n__builtin_trap();\n#else\n__trap();\n#endif\n";
  EXPECT_NE(failure(verify_row_sums("y[i] = s; if (i == 3)" + trap), "fault"), "no such finding");
}

TEST_P(PlantedBugs, OneElementLostFromALongSumShowsInWholeNumbers) {
  const auto sum_from = [&](const std::string& first) {
    return verify("kernel k(x: f32[100000]) {\n y = sum(x)\n return y\n}",
                  "float s = 0; for (int j = " + first + "; j < 100000; ++j) s += x[j]; *y = s;",
                  1);
  };
  const StageResult right = sum_from("0");
  EXPECT_EQ(right.status, Status::pass) << to_string(right);
  const StageResult wrong = sum_from("1");
  EXPECT_THAT(failure(wrong, "mismatch"), testing::EndsWith("bound 0"));
  EXPECT_THAT(wrong.notes, Contains(HasSubstr("'whole numbers'")));
}

TEST_P(PlantedBugs, AResultThatDrownsInItsBoundIsInconclusive) {
  const StageResult result = verify(
      "kernel k(x: f32[8]) {\n y = (exp(x * 0.001) + 1e9) * exp(x) - 1e9 * exp(x)\n return y\n}",
      "y[i] = (expf(x[i] * 0.001f) + 1e9f) * expf(x[i]) - 1e9f * expf(x[i]);");
  EXPECT_EQ(result.status, Status::inconclusive) << to_string(result);
  EXPECT_NE(result.finding("undecided"), nullptr);
  EXPECT_THAT(result.summary, HasSubstr("positive"));
}

TEST_P(PlantedBugs, AQuickRunSaysSo) {
  const StageResult result = verify_row_sums("y[i] = s;", {.quick = true});
  EXPECT_TRUE(result.passed());
  EXPECT_THAT(result.summary, HasSubstr("quick"));
}

TEST_P(PlantedBugs, BuffersThatAreNotTheGraphsAreRefused) {
  const Graph graph = parse_kernel(kRowSums);
  Program short_output = program(graph, "y[i] = 0;", 8);
  short_output.buffers[1].elements = 7;
  EXPECT_THROW(verify_program(graph, short_output, device()), InputError);
}

INSTANTIATE_TEST_SUITE_P(, PlantedBugs, testing::ValuesIn(on_each_device()),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace kw::test
