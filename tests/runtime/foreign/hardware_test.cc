#include "harness/device/open_device.h"
#include "runtime/compile/toolkit.h"
#include "tests/runtime/foreign/foreign_test.h"

namespace kw::test {
namespace {

class OnCuda : public ForeignTest {
 protected:
  void SetUp() override {
    try {
      open_device({DeviceKind::cuda});
    } catch (const UnavailableError& error) {
      GTEST_SKIP() << "needs a GPU: " << error.what();
    }
  }
};

TEST_F(OnCuda, gpu_runs_source_with_host_code_and_ptx) {
  EXPECT_THAT(shell("kernwright verify \"$KW_KERNELS\"/*.kw --device cuda --quick "
                    "--kernel scale,softmax_rows,axpy,norm,warp_tricks"),
              Ends(0, "5 passed"));
}

TEST_F(OnCuda, gpu_takes_each_kind_of_argument_and_launch) {
  EXPECT_THAT(tool("verify \"$KW_KERNELS/launches.kw\" --device cuda --quick"),
              Ends(0, "7 passed"));
}

TEST_F(OnCuda, gpu_runs_what_nvcc_and_ptxas_made) {
  if (!find_cuda_tool("nvcc")) GTEST_SKIP() << "nvcc was not found";
  ASSERT_EQ(tool("compile \"$KW_KERNELS/compiled.kw\" --device cuda --output .").status, 0);
  write_twice(read_file(folder_ / "scale.cubin"),
              "launch scale_kernel(x, y, f32(2), i32(32), u64(0)) grid=[1] block=[128]", "k.cubin");
  EXPECT_THAT(
      tool("verify k.kw \"$KW_KERNELS/styles.kw\" --device cuda --quick --kernel twice,pair_sums"),
      Ends(0, "2 passed"));
}

}  // namespace
}  // namespace kw::test
