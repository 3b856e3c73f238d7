#include <gmock/gmock.h>

#include "tests/codegen/helpers.h"

namespace kw::test {
namespace {

std::size_t kernels_after_top_k(const std::string& body, const std::string& schedule = {}) {
  const std::string text =
      kernel_text("x: f32[4096, 256], table: f32[256, 64]", "v, i = top_k(x, 8); " + body, "y, i");
  return generated(text, schedule).launches.size();
}

TEST(Chains, TakeWorkThatKeepsToItsRows) {
  for (const char* body : {
           "y = sigmoid(v)",
           "y = v / sum(v, axis=-1, keepdims=true)",
           "y = softmax(v, axis=-1)",
           "y = sum(v, axis=-1)",
           "y = take_along_axis(exp(x), i, axis=1)",
           "y = take(table, i, axis=0)",
           "y = where(x < slice(v, axis=1, start=7), 0, x)",
           "y = take_along_axis(i, sum(cumulative_sum(v, 1) < 1, axis=1, keepdims=true), axis=1)",
           "y = take_along_axis(i, top_k_indices(sin(v), 2), axis=1)",
       }) {
    EXPECT_EQ(kernels_after_top_k(body), 1) << body;
  }
}

TEST(Chains, LeaveWorkThatReadsOtherRows) {
  for (const char* body : {"y = sum(v, axis=0)", "y = v + slice(v, axis=0, step=-1)",
                           "y = take(v, slice(reshape(i, [-1]), 0, stop=4096), axis=0)",
                           "y = v + slice(pad(v, [1, 0], [0, 0]), axis=0, stop=4096)"}) {
    EXPECT_GE(kernels_after_top_k(body), 2) << body;
  }
}

TEST(TopK, RefusesLanesThatRunOverRows) {
  const std::string text = kernel_text("x: f32[64, 256]", "y = top_k_values(x, 8)");
  EXPECT_THAT(refusal(text, "lanes=rows"), testing::HasSubstr("top_k needs lanes=columns"));
}

TEST(Chains, GiveWayToTheUsersKnobs) {
  EXPECT_EQ(kernels_after_top_k("y = sigmoid(v)", "1.threads=32"), 1);
  EXPECT_EQ(kernels_after_top_k("y = sigmoid(v)", "2.threads=64"), 2);
  EXPECT_EQ(kernels_after_top_k("y = sigmoid(v)", "join=false"), 2);
}

}  // namespace
}  // namespace kw::test
