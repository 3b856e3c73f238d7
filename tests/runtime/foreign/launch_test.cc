#include "runtime/compile/compiler.h"
#include "tests/runtime/foreign/foreign_test.h"

namespace kw::test {
namespace {

/// The parameter is a command that checks launches: with the emulator's compiler, or a vendor's.
class LaunchTest : public ForeignTest, public testing::WithParamInterface<std::string> {
 protected:
  void SetUp() override {
    if (GetParam() == "emulator") return;
    const CompilerStatus status = compiler_status(find_target(GetParam()));
    if (!status.available) GTEST_SKIP() << status.reason;
  }

  Outcome launch(const std::string& statement) const {
    write_twice(R"(
      struct Pair { float a, b; };
      template <class Two> struct Job { const float* x; int n; Two two; float* y; };
      template <class Two> __global__ void job(Job<Two> job) {
        const float* two = reinterpret_cast<const float*>(&job.two);
        job.y[threadIdx.x] = (two[0] - two[1] + job.n) * job.x[threadIdx.x];
      }
      struct Opaque { dim3 extents; union { int unused; float* y; }; };
      __global__ void opaque(const float* x, Opaque o) { o.y[threadIdx.x] = o.extents.z * x[threadIdx.x]; }
      extern "C" __global__ void __launch_bounds__(64) k(const float* x, float* y, int n) {
        __shared__ float staged[1024];
        staged[threadIdx.x] = x[threadIdx.x];
        __syncthreads();
        y[n - threadIdx.x] = 2 * staged[n - threadIdx.x];
      }
      namespace ns {
      __global__ void either(const float* x, float* y) { y[threadIdx.x] = 2 * x[threadIdx.x]; }
      __global__ void either(const int* x, int* y) { *y = 0; }
      template <class T> __global__ void typed(const T* x, T* y, long) { y[threadIdx.x] = 2 * x[threadIdx.x]; }
      })",
                statement);
    return GetParam() == "emulator"
               ? verify()
               : shell("KW_NVCC=none kernwright compile k.kw --target " + GetParam());
  }
};

TEST_P(LaunchTest, FindsKernelsByAnyName) {
  for (const std::string call :
       {"k(x, y, i32(31))", "\"ns::either\"(x, y)", "_ZN2ns5typedIfEEvPKT_PS1_l(x, y, i64(0))"}) {
    EXPECT_THAT(launch("launch " + call + " grid=[1] block=[32]"), Ends(0, "twice")) << call;
  }
}

TEST_P(LaunchTest, LaysOutAStructureAsItsKernelDoes) {
  // The first two have one size and alignment, but a float2 lies four bytes further on.
  for (const std::string call : {"\"job<Pair>\"({x, i32(4), {f32(1), f32(3)}, y})",
                                 "\"job<float2>\"({x, i32(4), {f32(1), f32(3)}, y})",
                                 "\"job<float2>\"({x, i32(4), i32(0), f32(1), f32(3), y})",
                                 "opaque(x, {{u32(0), u32(1), u32(2)}, y})"}) {
    EXPECT_THAT(launch("launch " + call + " grid=[1] block=[32]"), Ends(0, "twice")) << call;
  }
  const std::pair<std::string, std::string> cases[] = {
      {"{i32(4), x, {f32(1), f32(3)}, y}", "its scalar 1 is a pointer, but was given the scalar"},
      {"{x, i32(4), {f32(1), f32(3)}, i64(1)}", "its scalar 5 is a pointer"},
      {"{x, f32(1), f32(3), y}", "its members have 28 bytes, but those given have 24"},
      {"{x, i32(4), f32(1), f32(3), y}", "its members are aligned otherwise"},
      {"{x, i32(4), {f32(1), f32(3)}, y, y}", "it has 32 bytes, but was given 40"},
  };
  for (const auto& [structure, message] : cases) {
    EXPECT_THAT(launch("launch \"job<float2>\"(" + structure + ") grid=[1] block=[32]"),
                Ends(2, message));
  }
}

TEST_P(LaunchTest, RefusesWhatDoesNotFitAtItsLine) {
  const std::pair<std::string, std::string> cases[] = {
      {"k(x, y) grid=[1] block=[32]",
       "k(float const*, float*, int) takes 3 argument(s), but was given 2"},
      {"k(x, y, i64(1)) grid=[1] block=[32]", "is int, but was given the scalar i64(1)"},
      {"k(x, y, f32(1)) grid=[1] block=[32]", "is int, but was given the scalar f32(1.0)"},
      {"k(x, y, {i32(1)}) grid=[1] block=[32]", "is int, but was given the structure {i32(1)}"},
      {"k(x, y, y) grid=[1] block=[32]", "is int, but was given 'y', a buffer of f32"},
      {"k(x, i64(8), i32(1)) grid=[1] block=[32]", "is float*, but was given the scalar i64(8)"},
      {"\"ns::typed<double>\"(x, y, i64(0)) grid=[1] block=[32]",
       "is double const*, but was given 'x'"},
      {"k(x, y, i32(1)) grid=[1] block=[128]", "beyond its launch bounds of 64 threads"},
      {"k(x, y, i32(1)) grid=[1, 65536] block=[32]", "grid [1, 65536, 1] is beyond"},
      {"k(x, y, i32(1)) grid=[3] block=[32] cluster=[2]", "does not divide"},
      {"k(x, y, i32(1)) grid=[1] block=[32] shared=" +
           std::string(GetParam() == "gfx942" ? "65000" : "232000"),
       "of dynamic shared memory are beyond"},
      {"eithr(x, y) grid=[1] block=[32]", "the file has no kernel 'eithr'"},
  };
  for (const auto& [statement, message] : cases) {
    const Outcome outcome = launch("launch " + statement);
    EXPECT_THAT(outcome, Ends(2, message));
    EXPECT_THAT(outcome.err, testing::StartsWith("k.kw:6:8: error: "));
  }
}

INSTANTIATE_TEST_SUITE_P(, LaunchTest, testing::Values("emulator", "sm_90", "gfx942"),
                         [](const auto& info) { return info.param; });

}  // namespace
}  // namespace kw::test
