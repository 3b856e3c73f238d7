// What the fuzzer draws, and what the generator makes of it. Nothing here is compiled or run.

#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <set>

#include "codegen/generate.h"
#include "harness/correctness/fuzz/fuzz_case.h"
#include "harness/correctness/fuzz/random_graph.h"
#include "harness/correctness/fuzz/random_schedule.h"
#include "harness/oracle/inputs/families.h"
#include "harness/oracle/reference/reference.h"
#include "ir/dtype.h"
#include "ir/syntax/parser.h"
#include "ir/syntax/printer.h"
#include "ops/registry.h"

namespace kw {
namespace {

constexpr std::size_t kSeeds = 4000;

/// --gtest_random_seed=N tries others.
std::size_t first_seed() { return GTEST_FLAG_GET(random_seed) * kSeeds; }

std::string describe(const Graph& graph, const Target& target, const Settings& schedule = {}) {
  return target.name + " with " + std::to_string(target.sm_count) + " SMs, schedule '" +
         to_string(schedule) + "'\n" + to_string(graph);
}

std::string describe(const FuzzCase& drawn) {
  return describe(drawn.graph, drawn.target, drawn.schedule);
}

Program program_of(const FuzzCase& drawn) {
  return generate(drawn.graph, {drawn.target, drawn.math, to_string(drawn.schedule)});
}

TEST(RandomGraphs, HaveEveryOpDtypeAndKindOfTensor) {
  std::set<std::string> seen;
  for (int seed = 0; seed < 1000; ++seed) {
    Dice dice(seed);
    const Graph graph = random_graph(dice, 5000, 4);
    const std::string text = to_string(graph);
    ASSERT_EQ(to_string(parse_text(text, builtin_ops()).at(0)), text);
    for (const Node& node : graph.nodes) {
      ASSERT_LE(element_count(node.type.shape), 5000) << text;
      seen.emplace(node.op->name);
      for (const std::int64_t extent : node.type.shape) seen.insert(std::to_string(extent));
    }
    for (const Input& input : graph.inputs) {
      seen.emplace(to_string(graph.nodes[input.node].type.dtype));
      if (input.by_value) seen.emplace("by value");
    }
    for (const char* part : {"strides=", "offset=", " into ", "y2", "step=-1"}) {
      if (text.find(part) != std::string::npos) seen.emplace(part);
    }
  }
  std::vector<std::string> wanted{"0",        "1",       "197",    "4999", "by value",
                                  "strides=", "offset=", " into ", "y2",   "step=-1"};
  for (const OpDef& op : builtin_ops().all()) wanted.emplace_back(op.name);
  for (const DType dtype : all_dtypes()) wanted.emplace_back(to_string(dtype));
  for (const std::string& feature : wanted) EXPECT_TRUE(seen.contains(feature)) << feature;
}

TEST(RandomGraphs, HaveALegalDefaultScheduleOnEveryTarget) {
  const auto targets = known_targets();
  for (std::size_t seed = first_seed(); seed < first_seed() + kSeeds; ++seed) {
    Dice dice(seed);
    const std::int64_t elements = std::int64_t{16} << dice.below(26);
    const Graph graph = random_graph(dice, elements, 1 + static_cast<int>(seed % 5));
    const Target& target = targets[seed % targets.size()];
    ASSERT_NO_THROW(generate(graph, {target})) << describe(graph, target);
  }
}

// Its two passes become one, which once kept a schedule of a single thread.
TEST(SpeltLogSumExp, OfALongRowIsSharedAmongBlocks) {
  const Graph graph = parse_text(
                          "kernel k(x: f32[4000000]) {\n  m = max(x)\n"
                          "  y = log(sum(exp(x - m))) + m\n  return y\n}\n",
                          builtin_ops())
                          .at(0);
  for (const Target& target : known_targets()) {
    EXPECT_GT(generate(graph, {target}).launches.at(0).grid.x, target.sm_count / 2) << target.name;
  }
}

bool is_accepted(const Graph& graph, const Target& target, const Settings& knobs) {
  try {
    generate(graph, {target, MathMode::strict, to_string(knobs)});
    return true;
  } catch (const InputError&) {
    return false;
  }
}

TEST(RandomKnobs, AreLoweredOrRefusedAsBadInput) {
  int accepted = 0;
  for (std::size_t seed = first_seed(); seed < first_seed() + kSeeds; ++seed) {
    Dice dice(seed);
    const std::int64_t elements = std::int64_t{16} << dice.below(26);
    const Graph graph = random_graph(dice, elements, 1 + static_cast<int>(seed % 3));
    const Target target = random_miniature(dice, random_target(dice));
    const Settings knobs = random_knobs(dice);
    ASSERT_NO_THROW(accepted += is_accepted(graph, target, knobs) ? 1 : 0)
        << describe(graph, target, knobs);
  }
  EXPECT_GT(accepted, 500);
  EXPECT_LT(accepted, 3500);
}

TEST(DrawnCases, DependOnTheSeedAndTheNumberAlone) {
  const std::string first = describe(draw_case({.seed = 3}, 17));
  EXPECT_NE(describe(draw_case({.seed = 3}, 18)), first);
  EXPECT_EQ(describe(draw_case({.seed = 3}, 17)), first);
  EXPECT_NE(draw_case({.seed = 4}, 17).seed, draw_case({.seed = 3}, 17).seed);
  for (int number = 0; number < 20; ++number) {
    const FuzzCase fixed = draw_case({.target = find_target("gfx942")}, number);
    EXPECT_EQ(fixed.target.name, "mi300x");
    EXPECT_EQ(to_string(fixed.graph), to_string(draw_case({}, number).graph));
  }
}

/// What `verify` would say of a kernel that gives the reference's own values.
bool is_decided(const FuzzCase& drawn, const Program& program) {
  const Graph& graph = drawn.graph;
  std::vector<HostTensor> inputs = allocate_inputs(graph);
  std::vector<OutputComparison> totals;
  const std::vector<InputFamily> families = input_families(graph, {program.launches});
  for (std::size_t i = 0; i < families.size(); ++i) {
    if (families[i].use != FamilyUse::always && families[i].use != FamilyUse::to_decide) continue;
    for (int round = 0; round < families[i].rounds; ++round) {
      families[i].fill(inputs, round, derive_seed(drawn.seed, i));
      const auto outputs = compare_with_reference(graph, inputs, evaluate_reference(graph, inputs),
                                                  program.numerics, drawn.target.dialect);
      if (totals.empty()) totals = outputs;
      for (std::size_t k = 0; k < totals.size(); ++k) totals[k].merge(outputs[k]);
      if (std::ranges::all_of(totals, [](const auto& y) { return y.undecided.empty(); }))
        return true;
    }
  }
  return false;
}

TEST(DrawnCases, AreLegalVariedAndMostlyDecided) {
  constexpr int kCases = 400;
  std::map<std::string, int> counts;
  std::string undecided;
  for (int number = 0; number < kCases; ++number) {
    const FuzzCase drawn = draw_case({}, number);
    SCOPED_TRACE(describe(drawn));
    const Program program = program_of(drawn);
    ++counts[drawn.target.dialect == Dialect::cuda ? "cuda" : "hip"];
    ++counts[drawn.schedule.empty() ? "default" : "scheduled"];
    if (is_decided(drawn, program)) continue;
    ++counts["undecided"];
    undecided += to_string(drawn.graph);
  }
  EXPECT_GT(std::min(counts["cuda"], counts["hip"]), kCases / 4);
  EXPECT_GT(counts["scheduled"], kCases * 2 / 3);
  EXPECT_GT(counts["default"], kCases / 20);
  EXPECT_LE(counts["undecided"], kCases / 20) << undecided;
}

}  // namespace
}  // namespace kw
