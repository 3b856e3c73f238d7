#include "harness/timing/bench/axis.h"

#include <gmock/gmock.h>

#include "harness/results/table.h"
#include "kernwright/error.h"

namespace kw {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST(Axis, ReadsListsAndRanges) {
  EXPECT_THAT(parse_axis("n=7").values, ElementsAre("7"));
  EXPECT_THAT(parse_axis(" n = [ 1, -2 ] ").values, ElementsAre("1", "-2"));
  EXPECT_THAT(parse_axis("n=[2:4]").values, ElementsAre("2", "3", "4"));
  EXPECT_THAT(parse_axis("n=[10:1:-4]").values, ElementsAre("10", "6", "2"));
  EXPECT_THAT(parse_axis("rows[pow2]=[6:10:2]").values, ElementsAre("64", "256", "1024"));
  EXPECT_THAT(parse_axis("q=[.5:.8:.1]").values, ElementsAre("0.5", "0.6", "0.7", "0.8"));
  EXPECT_THAT(parse_axis("q=[-0.3:0:0.1]").values, ElementsAre("-0.3", "-0.2", "-0.1", "0"));
  EXPECT_THAT(parse_axis("T=[F16,float32]").values, ElementsAre("f16", "f32"));
  EXPECT_THAT(parse_axis("n=[9223372036854775806:9223372036854775807]").values,
              ElementsAre("9223372036854775806", "9223372036854775807"));
  EXPECT_THAT(parse_axis("s=[a:b]", AxisKind::string).values, ElementsAre("a:b"));
}

TEST(Axis, TakesTheNarrowestKind) {
  EXPECT_EQ(parse_axis("a=[1,2]").kind, AxisKind::integer);
  EXPECT_EQ(parse_axis("a=[1,2.5]").kind, AxisKind::real);
  EXPECT_EQ(parse_axis("a=[f16]").kind, AxisKind::dtype);
  EXPECT_EQ(parse_axis("a=[f16,warp]").kind, AxisKind::string);
  EXPECT_THAT(parse_axis("a=[3]", AxisKind::pow2).values, ElementsAre("3"));
}

TEST(Axis, NamesEachMistake) {
  const std::pair<const char*, const char*> mistakes[] = {
      {"rows", "name=[a,b,c]"},      {"=[1]", "name=[a,b,c]"},
      {"n=[]", "no values"},         {"n=[1,2", "unmatched"},
      {"n=[1,,2]", "empty value"},   {"n=[1,01]", "twice"},
      {"n=[1:5:0]", "step of 0"},    {"n=[5:1]", "leads away"},
      {"n=[a:b]", "needs numbers"},  {"n=[0:1000000000]", "more than"},
      {"n[pow2]=[63]", "exponents"}, {"n[log]=[1]", "only [pow2]"}};
  for (const auto& mistake : mistakes) {
    EXPECT_THAT([&] { parse_axis(mistake.first); },
                testing::ThrowsMessage<InputError>(HasSubstr(mistake.second)))
        << mistake.first;
  }
}

TEST(Axis, ProductsChangeTheLastAxisFastest) {
  const std::vector axes{parse_axis("n=[1,2]"), parse_axis("q=[0.5,2]")};
  std::vector<std::string> names;
  for (const Point& point : cartesian_product(axes)) {
    names.push_back(to_string(point_of(point_json(point))));
  }
  EXPECT_THAT(names, ElementsAre("n=1 q=0.5", "n=1 q=2", "n=2 q=0.5", "n=2 q=2"));
  EXPECT_THROW(cartesian_product(std::vector{axes[0], axes[0]}), InputError);
  EXPECT_THROW(cartesian_product(std::vector{parse_axis("a=[1:1000]"), parse_axis("b=[1:1000]")}),
               InputError);
}

TEST(Table, KeepsTextAsText) {
  const Table table{.columns = {{"name", "name"}, {"unused", "unused"}, {"us", "us", "{:.1f}"}},
                    .rows = {{{"name", "=a|<b>,\"c\"\n"}, {"us", -1.26}}, {{"name", "row_sum"}}}};
  EXPECT_EQ(to_csv(table), "name,us\n\"'=a|<b>,\"\"c\"\"\n\",-1.26\nrow_sum,\n");
  EXPECT_EQ(to_markdown(table),
            "| name           |   us |\n"
            "| -------------- | ---: |\n"
            "| =a\\|\\<b\\>,\"c\"  | -1.3 |\n"
            "| row_sum        |      |\n");
}

}  // namespace
}  // namespace kw
