#include <gmock/gmock.h>

#include "kernwright/bench.h"

namespace kw {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

std::vector<std::string> seen;

struct Blue {};

void every_kind(State& state) {
  seen.push_back(std::to_string(state.integer("n") + state.integer("p")) + state.string("s") +
                 std::to_string(size_of(state.dtype("T")) * state.real("q")).substr(0, 3));
  state.time([](void*) {});
}
KW_BENCHMARK(every_kind)
    .integers("n", {1, 2})
    .powers_of_two("p", {4})
    .reals("q", {0.5})
    .strings("s", {"x"})
    .dtypes("T", {DType::f16});

template <class T, auto Value>
void instances(State& state, Types<T, Constant<Value>>) {
  seen.push_back(type_label<T>() + " " + state.string("V"));
  state.time([](void*) {});
}
KW_BENCHMARK_TEMPLATE(instances, Types<short, Blue>, Constants<7, DType::bf16>)
    .type_axes({"T", "V"});

void misbehaves(State& state) {
  const std::string& how = state.string("how");
  if (how == "wrong") state.time([](void*) { seen.emplace_back("call"); }, [] { return false; });
  if (how == "skips") state.skip("on purpose");
  if (how == "throws") throw std::runtime_error("the user's own");
  if (how == "misnames") state.integer("hwo");
  if (how == "twice") {
    state.time([](void*) {});
    state.time([](void*) {});
  }
}
KW_BENCHMARK(misbehaves).axis("how=nothing").option("stop", "count");

class Library : public testing::Test {
 protected:
  int run(std::vector<const char*> words) {
    seen.clear();
    words.insert(words.begin(), "program");
    testing::internal::CaptureStdout();
    testing::internal::CaptureStderr();
    const int status = run_benchmarks(words.size(), words.data());
    output = testing::internal::GetCapturedStdout() + testing::internal::GetCapturedStderr();
    return status;
  }

  std::string output;
};

TEST_F(Library, AStateHasEachAxissValue) {
  EXPECT_EQ(run({"--benchmark", "every*", "--counts"}), 0) << output;
  EXPECT_THAT(seen, ElementsAre("17x1.0", "18x1.0"));
  EXPECT_EQ(run({"--axis=p=3,T=f64", "--benchmark=every_kind", "--axis", "n[pow2]=3", "--counts"}),
            0);
  EXPECT_THAT(seen, ElementsAre("11x4.0"));
}

TEST_F(Library, ListsInstantiateATemplate) {
  EXPECT_EQ(run({"--benchmark", "instances", "--counts"}), 0) << output;
  EXPECT_THAT(seen, ElementsAre("i16 7", "i16 bf16", testing::EndsWith("::Blue 7"),
                                testing::EndsWith("::Blue bf16")));
  EXPECT_EQ(run({"--benchmark", "instances", "--counts", "--axis", "T=I16,V=7"}), 0) << output;
  EXPECT_THAT(seen, ElementsAre("i16 7"));
  EXPECT_EQ(run({"--axis", "V=8"}), 2);
  EXPECT_THAT(output, HasSubstr("was compiled for 7, bf16"));
}

TEST_F(Library, TheEmulatorSaysThatItGivesNoTimings) {
  EXPECT_EQ(run({"--benchmark", "every_kind", "--device", "emulator"}), 3);
  EXPECT_THAT(output, HasSubstr("the emulator gives no timings"));
}

TEST_F(Library, EachMishapHasItsExitStatus) {
  const auto status = [&](const char* axis) {
    return run({"--benchmark", "misbehaves", "--counts", "--axis", axis});
  };
  EXPECT_EQ(status("how=wrong"), 1);
  EXPECT_THAT(seen, ElementsAre("call"));
  EXPECT_EQ(status("how=throws"), 1);
  EXPECT_EQ(status("how=nothing"), 2);
  EXPECT_EQ(status("how=twice"), 2);
  EXPECT_EQ(status("how=misnames"), 2);
  EXPECT_THAT(output, HasSubstr("there is no axis 'hwo'"));
  EXPECT_EQ(status("how=skips"), 3);
  EXPECT_EQ(status("where=here"), 2);
  EXPECT_EQ(run({"--benchmark", "absent"}), 2);
  EXPECT_EQ(run({"--sample", "3"}), 2);
  EXPECT_THAT(output, HasSubstr("did you mean --samples?"));
}

}  // namespace
}  // namespace kw
