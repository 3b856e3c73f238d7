// A suite that gives `Verifies` its own launches. It passes on a GPU, and under `sanitize`.
#include <kernwright/gtest.h>

using kw::gtest::expression;
using kw::gtest::Verifies;

__global__ void scale(const float* x, float factor, float* y, int count) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) y[i] = x[i] * factor;
}

const auto kScaled = expression("x: f32[100], factor: f32", "x * factor");

TEST(Callable, Passes) {
  EXPECT_THAT(kScaled, Verifies([](const float* x, float factor, float* y, cudaStream_t stream) {
                scale<<<4, 32, 0, stream>>>(x, factor, y, 100);
              }));
}

TEST(Callable, FailsWithABlockTooFew) {
  const auto launch = [](const float* x, float factor, float* y) {
    scale<<<3, 32>>>(x, factor, y, 100);
  };
  const kw::gtest::Verdict verdict = Verifies(launch, {.quick = true}).run(kScaled);
  EXPECT_EQ(verdict.status, kw::Status::fail);
  EXPECT_THAT(verdict.message, testing::HasSubstr("y[96]"));
}
