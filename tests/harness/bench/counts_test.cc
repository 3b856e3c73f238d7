#include "emulator/counts.h"

#include <gtest/gtest.h>

#include "emulator/emulator.h"
#include "kernwright/device.h"
#include "runtime/device/device_access.h"

namespace kw {
namespace {

constexpr const char* kSource = R"(
extern "C" __global__ void gather(const float* x, float* y, int stride, int count) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x) {
    y[i] = x[i * stride];
  }
}
extern "C" __global__ void vectors(const float4* x, float4* y) { y[threadIdx.x] = x[threadIdx.x]; }
extern "C" __global__ void reverse(const float* x, float* y) {
  __shared__ float tile[64];
  tile[threadIdx.x] = x[threadIdx.x];
  __syncthreads();
  const float value = tile[63 - threadIdx.x];
  __syncthreads();
  if (threadIdx.x == 0) atomicAdd(y, value);
}
#ifndef __HIP__
extern "C" __global__ void meet() {
  for (int i = 0; i < 3; ++i) asm volatile("barrier.cluster.arrive; barrier.cluster.wait;");
}
#endif
)";

class Counting : public testing::Test {
 protected:
  explicit Counting(const char* target = "sm_90")
      : device_(DeviceAccess::wrap(open_emulator(find_target(target), {.counts = &counts_}))) {}

  template <class... Arguments>
  Counts run(const char* kernel, const LaunchOptions& options, const Arguments&... arguments) {
    counts_ = {};
    module_.launch(kernel, options, arguments...);
    return counts_;
  }

  Counts counts_;
  Device device_;
  DeviceModule module_ = device_.compile_module(kSource);
  DeviceBuffer x_ = device_.allocate(1 << 16);
  DeviceBuffer y_ = device_.allocate(1 << 16);
};

TEST_F(Counting, SectorsShowWhetherAWarpIsCoalesced) {
  const auto gather = [&](int stride, int count) {
    return run("gather", {.grid = {3}, .block = {64}}, x_, y_, stride, count);
  };
  const Counts dense = gather(1, 1024);
  EXPECT_EQ(dense.global_bytes_read, 4096);
  EXPECT_EQ(dense.global_bytes_written, 4096);
  EXPECT_EQ(dense.global_sectors_read, 128);
  EXPECT_EQ(gather(2, 1024).global_sectors_read, 256);
  EXPECT_EQ(gather(8, 1024).global_sectors_read, 1024);
  EXPECT_EQ(gather(0, 1024).global_sectors_read, 32) << "one for each request";
  EXPECT_EQ(gather(1, 1001).global_sectors_written, 126);
}

TEST_F(Counting, AVectorIsOneAccess) {
  EXPECT_EQ(run("vectors", {.block = {32}}, x_, y_).global_sectors_read, 16);
}

TEST_F(Counting, SharedMemoryBarriersAndAtomics) {
  const Counts counts = run("reverse", {.grid = {5}, .block = {64}}, x_, y_);
  EXPECT_EQ(counts.shared_bytes_written, 5 * 256);
  EXPECT_EQ(counts.barriers, 5 * 2);
  EXPECT_EQ(counts.global_bytes_read, 5 * (256 + 4));
  EXPECT_EQ(counts.global_sectors_written, 5) << "the requests of two blocks are not merged";
  EXPECT_EQ(run("meet", {.grid = {4}, .block = {32}, .cluster = {2}}).cluster_barriers, 2 * 3);
}

class CountingWaves : public Counting {
 protected:
  CountingWaves() : Counting("gfx942") {}
};

TEST_F(CountingWaves, ARequestHas64Lanes) {
  EXPECT_EQ(run("gather", {.block = {128}}, x_, y_, 0, 1024).global_sectors_read, 16);
}

}  // namespace
}  // namespace kw
