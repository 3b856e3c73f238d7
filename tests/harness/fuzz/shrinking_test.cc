#include <gmock/gmock.h>

#include <filesystem>

#include "codegen/generate.h"
#include "harness/correctness/fuzz/integer_params.h"
#include "harness/correctness/fuzz/shrinker.h"
#include "harness/correctness/verify/verify_program.h"
#include "harness/device/open_device.h"
#include "ir/syntax/parser.h"
#include "ir/syntax/printer.h"
#include "ops/registry.h"
#include "tests/support/tool_test.h"

namespace kw::test {
namespace {

using testing::HasSubstr;
using testing::Not;

StageResult verdict(const std::string& kind) {
  StageResult result = begin_result("k", "verify", RanOn::none);
  if (!kind.empty()) result.fail(kind, "made up");
  return result;
}

FuzzCase case_of(const std::string& text, const std::string& schedule = {}) {
  return {parse_text(text, builtin_ops()).at(0), find_target("h100"), MathMode::fast,
          parse_settings(schedule)};
}

/// Verifies what a generator writes whose sums count a valid term where they should count none.
StageResult verify_with_planted_bug(const FuzzCase& tried) {
  Program program = generate(tried.graph, {tried.target, tried.math, to_string(tried.schedule)});
  const std::string right = "valid, kw_sum{0}";
  const std::size_t at = program.source.find(right);
  // Any other kernel is the real generator's, which the other tests run.
  if (at == std::string::npos) return verdict("");
  program.source.replace(at, right.size(), "valid, kw_sum{terms[0]}");
  const auto device = open_device({.kind = DeviceKind::emulator}, tried.target);
  return verify_program(tried.graph, program, *device, {.seed = tried.seed, .quick = true});
}

TEST(PlantedBug, IsFoundAndShrunkToThreeOpsOrFewer) {
  for (int number = 0; number < 200; ++number) {
    const FuzzCase drawn = draw_case({.most_elements = 2000}, number);
    if (count_ops(drawn.graph) < 8) continue;
    const StageResult result = verify_with_planted_bug(drawn);
    if (result.status != Status::fail) continue;
    Shrinker shrinker(drawn, result, verify_with_planted_bug);
    shrinker.shrink_case();
    const FuzzCase& smallest = shrinker.smallest();
    EXPECT_LE(count_ops(smallest.graph), 3) << to_string(smallest.graph);
    EXPECT_NE(verify_with_planted_bug(smallest).finding(result.findings[0].kind), nullptr);
    return;
  }
  FAIL() << "no case found the bug";
}

constexpr const char* kLarge =
    "kernel k(a: f16[700, 24] strides=[1, 701] offset=3, b: f16[24]) {\n"
    "  y = max(reshape(exp(a) * b, [700, 4, 6]), axis=0)\n  z = a + 1\n  return y, z\n}\n";

TEST(Shrinker, KeepsOnlyWhatTheFailureNeeds) {
  // A maximum over more than 40 terms, unrolled at least three times. Over fewer, another failure.
  const auto verify = [](const FuzzCase& tried) {
    const auto unroll = tried.schedule.find("unroll");
    if (unroll == tried.schedule.end() || std::stoi(unroll->second) < 3) return verdict("");
    for (const Node& node : tried.graph.nodes) {
      if (node.op->name != "max") continue;
      return verdict(tried.graph.nodes[node.operands[0]].type.shape[0] > 40 ? "race" : "mismatch");
    }
    return verdict("");
  };
  Shrinker shrinker(case_of(kLarge, "unroll=16,streaming=true,2.overlap=false"), verdict("race"),
                    verify);
  shrinker.shrink_case();
  EXPECT_EQ(to_string(shrinker.smallest().graph),
            "kernel k(x0: f32[41, 1, 1]) {\n  y0 = max(x0, axis=[0], keepdims=false)\n"
            "  return y0\n}\n");
  EXPECT_EQ(to_string(shrinker.smallest().schedule), "unroll=4");
  EXPECT_EQ(shrinker.smallest().math, MathMode::strict);
}

TEST(Shrinker, KeepsALayoutAndAReshapeThatMatter) {
  const auto verify = [](const FuzzCase& tried) {
    const std::string text = to_string(tried.graph);
    const bool fails = text.find("reshape") != text.npos && text.find("strides=[1, ") != text.npos;
    return verdict(fails ? "mismatch" : "");
  };
  Shrinker shrinker(case_of(kLarge), verdict("mismatch"), verify);
  shrinker.shrink_case();
  EXPECT_THAT(to_string(shrinker.smallest().graph), HasSubstr("(x0: f32[1, 1] strides=[1, 2])"));
  EXPECT_EQ(count_ops(shrinker.smallest().graph), 1);
}

TEST(Shrinker, WaitsForFewTimeouts) {
  int runs = 0;
  Shrinker shrinker(case_of(kLarge), verdict("race"), [&](const FuzzCase&) {
    ++runs;
    return verdict("timeout");
  });
  shrinker.shrink_case();
  EXPECT_EQ(runs, 10);
  EXPECT_EQ(count_ops(shrinker.smallest().graph), 5);
}

TEST(IntegerParams, AreThoseThatFollowFromNoOther) {
  const auto file = std::make_shared<const SourceFile>(
      SourceFile{"k.kw",
                 "param n = 1 << 4\nparam T = f32\nparam pitch = n + 1\nparam m = n\n"
                 "kernel k(param: T[n]) {\n  param = param\n  return param\n}\nparam last = 3"});
  std::string found;
  for (const IntegerParam& param : integer_params(file, {{"m", "2 * 3"}})) {
    found += param.name + "=" + std::to_string(param.value) + " ";
  }
  EXPECT_EQ(found, "n=16 m=6 last=3 ");
}

class FuzzCommand : public ToolTest {
 protected:
  /// The start of a command whose compiler rejects every kernel.
  std::string with_broken_clang() const {
    write("clang", "#!/bin/sh\necho '1 error generated when compiling for sm_90' >&2\nexit 1\n");
    return "chmod +x clang && KW_CLANG=./clang KW_CACHE_DIR=\"$PWD/cache\" ";
  }
};

std::string command_in(const std::string& saved) {
  const std::size_t start = saved.find("# kernwright verify") + 2;
  return saved.substr(start, saved.find('\n', start) - start);
}

int occurrences(const std::string& text, const std::string& part) {
  int count = 0;
  for (std::size_t at = text.find(part); at != text.npos; at = text.find(part, at + 1)) ++count;
  return count;
}

TEST_F(FuzzCommand, PassesAndGivesTheSameInShardsAndAlone) {
  const std::string fuzz = "kernwright fuzz --device emulator --max-elements 3000 --seed 1 ";
  const Outcome whole = shell(fuzz + "--cases 20 --jobs 2 --json whole.json");
  const std::string results = read_file(folder_ / "whole.json");
  const int passed = occurrences(results, R"("status": "pass")");
  EXPECT_EQ(occurrences(results, R"("stage": "fuzz")"), 20);
  EXPECT_EQ(occurrences(results, R"("status": "inconclusive")"), 20 - passed) << whole.out;
  EXPECT_GE(passed, 17) << whole.out;
  EXPECT_EQ(whole.status, passed == 20 ? 0 : 3) << whole.err;
  EXPECT_THAT(whole.out, Not(HasSubstr("warning:")));

  const std::string part = fuzz + "--first 7 --cases 3 ";
  shell(part + "--json one.json; " + part + "--shard 1/2 --json a.json; " + part +
        "--shard 2/2 --json b.json; kernwright merge a.json b.json --json two.json");
  const std::string three = read_file(folder_ / "one.json");
  EXPECT_EQ(read_file(folder_ / "two.json"), three);
  const std::size_t begin = three.find(R"("kernel": "fuzz_1_7")");
  EXPECT_THAT(results, HasSubstr(three.substr(begin, three.find("fuzz_1_9") - begin)));
}

TEST_F(FuzzCommand, SavesAFailureWithTheCommandThatRepeatsIt) {
  const std::string fuzz =
      with_broken_clang() + "kernwright fuzz --device emulator --cases 1 --save \"it's here\"";
  const Outcome found = shell(fuzz);
  ASSERT_EQ(found.status, 1) << found.out << found.err;
  EXPECT_THAT(found.out, HasSubstr("saved in 'it's here/fuzz_0_0.kw'"));
  const std::string saved = read_file(folder_ / "it's here/fuzz_0_0.kw");
  EXPECT_LE(count_ops(case_of(saved).graph), 1) << saved;
  const std::string command = command_in(saved);
  EXPECT_THAT(found.out, HasSubstr("repeat with: " + command));
  const Outcome repeated = shell(with_broken_clang() + command);
  EXPECT_EQ(repeated.status, 1) << repeated.err;
  EXPECT_THAT(repeated.out, HasSubstr("rejected: "));

  write("it's here/fuzz_0_0.kw", "# edited");
  shell(fuzz);
  EXPECT_EQ(read_file(folder_ / "it's here/fuzz_0_0.kw"), "# edited");
  EXPECT_THAT(read_file(folder_ / "it's here/fuzz_0_0.2.kw"), HasSubstr("kernel fuzz_0_0("));
}

TEST_F(FuzzCommand, ShrinksTheParamsAndTheScheduleOfAGeneratedKernel) {
  const Outcome shrunk = shell(
      with_broken_clang() +
      "kernwright fuzz --shrink k.kw --kernel row_max --set rows=90 --schedule streaming=true "
      "--device emulator --target gfx942");
  EXPECT_EQ(shrunk.status, 1) << shrunk.err;
  EXPECT_THAT(shrunk.out, HasSubstr("kernwright verify k.kw --kernel row_max --set cols=1,rows=1 "
                                    "--device emulator --target gfx942 --seed 0\n"));
  EXPECT_THAT(read_file(folder_ / "fuzz-failures/row_max.kw"), HasSubstr("(x0: f32[1])"));
}

TEST_F(FuzzCommand, ShrinksTheParamsOfAForeignKernel) {
  write("twice.cu",
        "__global__ void twice(const float* x, float* y, int n) {\n"
        "  const int i = blockIdx.x * blockDim.x + threadIdx.x;\n"
        "  if (i < n) y[i] = x[i % 37] * 2;\n}\n");
  write("mine.kw",
        "param n = 5000\nparam block = 64\nparam grid = (n + block - 1) // block\n"
        "kernel twice(x: f32[n]) {\n  y = x * 2\n  return y\n}\n"
        "implement twice from \"twice.cu\" {\n"
        "  launch twice(x, y, i32(n)) grid=[grid] block=[block]\n}\n");
  const Outcome shrunk = tool("fuzz --shrink mine.kw --device emulator --quick");
  EXPECT_EQ(shrunk.status, 1) << shrunk.err;
  EXPECT_THAT(shrunk.out, HasSubstr("kernwright verify mine.kw --kernel twice --set n=38 "));
  const Outcome passing = tool("fuzz --shrink mine.kw --device emulator --quick --set n=37");
  EXPECT_EQ(passing.status, 0);
  EXPECT_THAT(passing.out, HasSubstr("nothing to shrink"));
}

// Each file in found/ is in the form that `fuzz` saves, and once failed.
TEST_F(FuzzCommand, FindsNoMoreWhatItOnceFound) {
  int files = 0;
  for (const auto& file : std::filesystem::directory_iterator("tests/harness/fuzz/found")) {
    const std::string text = read_file(file.path());
    const Outcome outcome = shell("cd \"$OLDPWD\" && " + command_in(text));
    EXPECT_EQ(outcome.status, 0) << text << outcome.out << outcome.err;
    EXPECT_THAT(outcome.out, Not(HasSubstr("warning:")));
    ++files;
  }
  EXPECT_GT(files, 0);
}

TEST_F(FuzzCommand, RefusesFlagsThatWouldDoNothing) {
  expect_bad_input("fuzz k.kw", "add --shrink");
  expect_bad_input("fuzz --shrink", "name a .kw file");
  expect_bad_input("fuzz --cases 0", "--cases is from 1 to");
  expect_bad_input("fuzz --schedule split=2", "--schedule is for --shrink");
  expect_bad_input("fuzz --shrink k.kw --cases 5", "--cases is not for --shrink");
  expect_bad_input("fuzz --target sm_9", "unknown target");
}

}  // namespace
}  // namespace kw::test
