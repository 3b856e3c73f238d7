#include "harness/oracle/inputs/families.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "harness/oracle/inputs/recipe.h"
#include "harness/oracle/inputs/seams.h"
#include "ir/dtype.h"
#include "tests/support/kernels.h"

namespace kw::test {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::Each;
using testing::Ge;
using testing::Gt;
using testing::Le;
using testing::Lt;

Graph graph_of(const std::string& inputs, const std::string& expression) {
  return parse_kernel("kernel k(" + inputs + ") {\n y = " + expression + "\n return y\n}");
}

std::vector<double> values(const HostTensor& tensor) {
  std::vector<double> all(tensor.size());
  for (std::size_t i = 0; i < all.size(); ++i) all[i] = tensor.get(i).to_double();
  return all;
}

std::vector<double> draw(const Graph& graph, const InputFamily& family, std::size_t input = 0,
                         int round = 0) {
  std::vector<HostTensor> inputs = allocate_inputs(graph);
  family.fill(inputs, round, 1);
  return values(inputs[input]);
}

std::vector<double> draw_random(const Graph& graph, std::size_t input = 0) {
  return draw(graph, random_family(graph), input);
}

InputFamily whole_numbers(const std::string& inputs, const std::string& expression) {
  return input_families(graph_of(inputs, expression)).at(1);
}

TEST(Recipes, EveryDtypeGetsVariedFiniteValues) {
  for (const DType dtype : all_dtypes()) {
    HostTensor tensor({dtype, {2000}});
    fill_tensor(tensor, {.center = dtype == DType::boolean ? 0.5 : 0}, 3);
    const std::vector<double> all = values(tensor);
    SCOPED_TRACE(to_string(dtype));
    EXPECT_TRUE(std::ranges::all_of(all, [](double x) { return std::isfinite(x); }));
    // An f8e8m0 is a positive power of two.
    const bool is_scale = dtype == DType::f8e8m0;
    EXPECT_GE(std::set(all.begin(), all.end()).size(), dtype == DType::boolean ? 2U
                                                       : is_scale              ? 8U
                                                                               : 40U);
    EXPECT_EQ(std::ranges::min(all) < 0,
              (is_float(dtype) && !is_scale) || is_signed_integer(dtype));
  }
}

TEST(Recipes, AnElementDoesNotDependOnHowTheWorkIsShared) {
  HostTensor on_one_thread({DType::f32, {60'000}});
  HostTensor on_all({DType::f32, {70'000}});
  fill_tensor(on_one_thread, {}, 5);
  fill_tensor(on_all, {}, 5);
  EXPECT_TRUE(std::ranges::equal(on_one_thread.bytes(),
                                 on_all.bytes().first(on_one_thread.bytes().size())));
}

TEST(Families, InputsOfOneShapeDiffer) {
  const Graph graph = graph_of("a: f32[100], b: f32[100]", "a - b");
  EXPECT_NE(draw_random(graph, 0), draw_random(graph, 1));
}

TEST(Families, OnlyWhatReachesARootOrDivisorIsPositive) {
  const Graph graph = graph_of("a: f32[500], b: bf16[500], c: f32[500], d: f32[500]",
                               "a / sqrt(cast(b, f32) + c * c) + log(softmax(d, axis=0))");
  for (const InputFamily& family : {random_family(graph), input_families(graph).at(1)}) {
    EXPECT_THAT(draw(graph, family, 1), Each(Gt(0)));
    for (const int input : {0, 2, 3}) EXPECT_THAT(draw(graph, family, input), Contains(Lt(0)));
  }
}

TEST(Families, ProductsNeitherVanishNorOverflow) {
  const std::vector<double> factors = draw_random(graph_of("x: f32[50000]", "prod(x)"));
  EXPECT_THAT(std::accumulate(factors.begin(), factors.end(), 1.0, std::multiplies()),
              AllOf(Gt(0.01), Lt(100)));
  for (const double factor : draw_random(graph_of("x: i16[200]", "prod(x)"))) {
    EXPECT_EQ(std::abs(std::fmod(factor, 2)), 1);
  }
}

TEST(Families, AnyIsSometimesFalse) {
  const std::vector<double> flags = draw_random(graph_of("x: bool[200, 300]", "any(x, axis=1)"));
  int true_rows = 0;
  for (auto row = flags.begin(); row != flags.end(); row += 300) {
    true_rows += std::count(row, row + 300, 1) > 0 ? 1 : 0;
  }
  EXPECT_THAT(true_rows, AllOf(Gt(60), Lt(140)));
}

TEST(Families, ShiftCountsAreSmall) {
  EXPECT_THAT(draw_random(graph_of("x: i32[300], n: i32[300]", "x << n"), 1),
              Each(AllOf(Ge(0), Le(32))));
}

TEST(WholeNumbers, TakeOnlyTheRoundsThatASumNeeds) {
  EXPECT_EQ(whole_numbers("x: f32[16777216]", "sum(x)").rounds, 1);
  EXPECT_EQ(whole_numbers("x: f32[268435456]", "sum(x)").rounds, 17);
  EXPECT_EQ(whole_numbers("x: f64[268435456]", "sum(x)").rounds, 1);
  EXPECT_EQ(whole_numbers("x: i32[268435456]", "sum(x)").rounds, 1);
  EXPECT_EQ(whole_numbers("x: f32[268435456]", "max(x)").rounds, 1);
  EXPECT_EQ(whole_numbers("x: bf16[16384]", "sum(x)").rounds, 4);
  EXPECT_EQ(whole_numbers("x: f32[16384]", "cast(sum(x), bf16)").rounds, 4);
}

TEST(WholeNumbers, SayWhatTheyCannotShow) {
  EXPECT_EQ(whole_numbers("x: f32[268435456]", "sum(x)").caveat, "");
  EXPECT_THAT(whole_numbers("x: bf16[1000000]", "sum(x)").caveat, testing::HasSubstr("rounding"));
  EXPECT_THAT(whole_numbers("x: f32[4294967296]", "sum(x)").caveat, testing::HasSubstr("64 in"));
}

TEST(WholeNumbers, CountEveryElementInExactlyOneRound) {
  const Graph graph = graph_of("x: bf16[2, 16384], w: bf16[2, 1]", "sum(x * w, axis=1)");
  const InputFamily family = input_families(graph).at(1);
  ASSERT_GT(family.rounds, 1);
  std::vector<double> counted(2 * 16384);
  for (int round = 0; round < family.rounds; ++round) {
    const std::vector<double> x = draw(graph, family, 0, round);
    for (std::size_t i = 0; i < x.size(); ++i) counted[i] += std::abs(x[i]);
    EXPECT_THAT(draw(graph, family, 1, round), Each(testing::Ne(0)));
  }
  EXPECT_EQ(std::ranges::count(counted, 1), std::ssize(counted));
}

InputFamily family_named(const Graph& graph, std::string_view name,
                         const FamilyOptions& options = {}) {
  const std::vector<InputFamily> families = input_families(graph, options);
  const auto found = std::ranges::find(families, name, &InputFamily::name);
  return found == families.end() ? InputFamily{.rounds = 0} : *found;
}

TEST(Probes, GoToTheSeamsOfTheLaunches) {
  const Launch launch{.grid = {2, 7}, .block = {96}};
  const std::vector<Rows> rows = find_rows(graph_of("x: f32[2, 10000]", "max(x, axis=1)"));
  EXPECT_THAT(seam_positions(rows.at(0), {&launch, 1}),
              testing::IsSupersetOf({0, 9999, 31, 32, 63, 64, 95, 96, 384, 1428, 1429, 9984}));
}

TEST(Probes, FollowViewsToTheInputAndPackOneToARow) {
  const Graph graph =
      graph_of("x: f32[40, 900], w: f32[40]", "max(transpose(x, [1, 0]) * w, axis=1)");
  const InputFamily nans = family_named(graph, "NaNs");
  ASSERT_EQ(nans.rounds, 1);
  const std::vector<double> x = draw(graph, nans);
  std::vector<int> in_row(900);
  std::vector<int> at_position(40);
  for (std::size_t i = 0; i < x.size(); ++i) {
    if (!std::isnan(x[i])) continue;
    ++in_row[i % 900];
    ++at_position[i / 900];
  }
  EXPECT_THAT(in_row, AllOf(Each(Le(1)), Contains(0)));
  EXPECT_THAT(at_position, Each(Gt(0)));
  EXPECT_THAT(draw(graph, nans, 1), Each(testing::Not(testing::IsNan())));
}

TEST(Probes, TakeFewRoundsOfALargeTensorUnlessThorough) {
  const Graph graph = graph_of("x: f32[268435456]", "max(x)");
  const InputFamily spikes = family_named(graph, "spikes");
  EXPECT_EQ(spikes.rounds, 2);
  EXPECT_GT(spikes.rounds_left_out, 50);
  EXPECT_EQ(family_named(graph, "spikes", {.thorough = true}).rounds, 2 + spikes.rounds_left_out);
}

TEST(Families, AllHaveListedNames) {
  std::set<std::string> names;
  for (const Graph& graph :
       {graph_of("x: f32[9]", "softmax(x, axis=0)"), graph_of("x: i8[9]", "argmin(x)"),
        graph_of("x: f32[99] range=[0, 9]", "var(x)"), graph_of("x: i8[9]", "x > 3"),
        graph_of("x: f32[9]", "-x"), graph_of("x: f32[99]", "top_k_values(x, 3)"),
        graph_of("x: f16[9]", "sum(x)"), graph_of("x: f32[9]", "rsqrt(sum(x * x) + 1e-5)")}) {
    for (const InputFamily& family : input_families(graph)) names.insert(family.name);
  }
  EXPECT_THAT(names, testing::UnorderedElementsAreArray(family_names()));
}

}  // namespace
}  // namespace kw::test
