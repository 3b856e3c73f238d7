// What reaches the vendor's library, as its stand-in sees it.

#include <array>

#include "harness/device/open_device.h"
#include "harness/timing/bench/instruments.h"
#include "runtime/device/gpu_model.h"
#include "runtime/launch/loaded_program.h"
#include "tests/runtime/stand_ins/gpu.h"
#include "tests/runtime/test_support.h"

namespace kw {
namespace {

using stand_in::gpu;
using testing::ElementsAre;

using StandIn = OnDevice;
INSTANTIATE_TEST_SUITE_P(On, StandIn, testing::Values(kCudaStandIn, kHipStandIn),
                         testing::PrintToStringParamName());

using CudaStandIn = OnDevice;
INSTANTIATE_TEST_SUITE_P(On, CudaStandIn, testing::Values(kCudaStandIn),
                         testing::PrintToStringParamName());

void run_once(DeviceBackend& device, const Program& program, StreamHandle stream = nullptr) {
  const DeviceMemory taken(device, 4);
  LoadedProgram(device, program).launch(std::array{taken.get()}, stream);
}

TEST_P(StandIn, TheTargetComesFromTheAttributes) {
  const bool cuda = device->info().kind == DeviceKind::cuda;
  Target wanted = find_target(cuda ? "h100" : "mi210");
  if (cuda) wanted.memory_bandwidth = 3352;
  EXPECT_EQ(target(), wanted);
  EXPECT_EQ(device->info().name, cuda ? "NVIDIA H100 80GB HBM3" : "AMD Instinct MI210");
  EXPECT_EQ(device->info().memory_bytes, stand_in::Gpu::kMemoryBytes);
}

TEST_P(StandIn, TheShapeAndTheCallersStreamArrive) {
  Program program = ticket_program(target());
  program.launches[0].grid = {2, 3, 4};
  program.launches[0].block = {5, 6, 7};
  program.launches[0].dynamic_shared_bytes = 96;
  int own_stream = 0;
  run_once(*device, program, &own_stream);
  const stand_in::LaunchRecord& launch = gpu().launches.at(0);
  EXPECT_THAT(launch.grid, ElementsAre(2, 3, 4));
  EXPECT_THAT(launch.block, ElementsAre(5, 6, 7));
  EXPECT_EQ(launch.shared_bytes, 96);
  EXPECT_EQ(launch.stream, &own_stream);
}

TEST_P(StandIn, TheCallersDeviceStaysCurrent) {
  stand_in::current_device() = 0;
  run_once(*open_device({device->info().kind, 1}), ticket_program(target()));
  EXPECT_EQ(gpu().launches.at(0).device, 1);
  EXPECT_EQ(stand_in::current_device(), 0);
}

TEST_P(StandIn, EachStreamAllocatesItsScratchOnce) {
  const LoadedProgram loaded(*device, ticket_program(target()));
  const DeviceMemory taken(*device, 4);
  const Stream stream(*device);
  const int before = gpu().live_handles;
  for (int call = 0; call < 3; ++call) {
    loaded.launch(std::array{taken.get()});
    loaded.launch(std::array{taken.get()}, stream.get());
  }
  EXPECT_EQ(gpu().live_handles - before, 2);
}

TEST_P(CudaStandIn, AGraphKeepsWhatItNeedsAndItsCaptureIsLeftAlone) {
  const DeviceMemory taken(*device, 4);
  const Stream stream(*device);
  const int before = gpu().live_handles;
  const auto handles_after_tidying = [&] {
    std::ignore = DeviceMemory(*device, 4);
    return gpu().live_handles - before;
  };
  std::optional<LoadedProgram> loaded(std::in_place, *device, ticket_program(target()));
  loaded->launch(std::array{taken.get()});
  gpu().capture.stream = stream.get();
  for (int call = 0; call < 2; ++call) loaded->launch(std::array{taken.get()}, stream.get());
  const int during = gpu().live_handles;
  loaded.reset();
  EXPECT_EQ(gpu().live_handles, during) << "a drop frees nothing";
  EXPECT_EQ(gpu().capture.forbidden_calls, 0);

  gpu().capture.stream = nullptr;
  EXPECT_EQ(handles_after_tidying(), 2) << "the module, and one scratch for both calls";
  gpu().capture = {};
  EXPECT_EQ(handles_after_tidying(), 0);
}

TEST_P(StandIn, ACallInAWorkspaceAllocatesNothing) {
  const LoadedProgram loaded(*device, ticket_program(target()));
  const DeviceMemory taken(*device, 4);
  const DeviceMemory workspace = upload(std::vector<char>(loaded.workspace_bytes(), 0x5a));
  const int before = gpu().live_handles;
  const auto count_after = [&](const CallOptions& options) {
    loaded.launch(std::array{taken.get()}, nullptr, options);
    return *static_cast<const int*>(taken.get());
  };
  const int count = count_after(
      {.workspace = std::span(static_cast<std::byte*>(workspace.get()), workspace.bytes())});
  EXPECT_EQ(gpu().live_handles, before);
  EXPECT_EQ(count, count_after({}));
}

TEST_P(StandIn, ACallThatFailsHalfWayLeavesNoCounterSet) {
  const LoadedProgram loaded(*device, ticket_program(target()));
  const DeviceMemory taken(*device, 4);
  stand_in::Kernel& first = *gpu().kernel("take_ticket");
  const auto sound = first.run;
  first.run = [](void** arguments) {
    **static_cast<int**>(arguments[0]) = 9;
    gpu().faulted = true;
  };
  EXPECT_ERROR(ExecutionError, loaded.launch(std::array{taken.get()}), "launching 'return_ticket'");
  EXPECT_THAT(message_of<ExecutionError>([&] { device->synchronize(nullptr); }),
              testing::ContainsRegex("ILLEGAL_ADDRESS|IllegalAddress"));
  gpu().faulted = false;
  first.run = sound;
  loaded.launch(std::array{taken.get()});
  EXPECT_THAT(download<int>(taken), ElementsAre(1));
}

TEST_P(StandIn, EventsGiveMicroseconds) {
  Event start(*device);
  Event end(*device);
  start.record();
  run_once(*device, ticket_program(target()));
  end.record();
  EXPECT_FLOAT_EQ(end.us_since(start), 2 * stand_in::Gpu::kLaunchNs / 1e3);
}

TEST_P(StandIn, OpensOnlyWhatCanRunTheTarget) {
  const DeviceKind kind = device->info().kind;
  const Target& newer = find_target(kind == DeviceKind::cuda ? "sm_100" : "gfx942");
  EXPECT_EQ(open_device({}, target())->info().kind, kind);
  EXPECT_EQ(open_device({}, newer)->info().kind, DeviceKind::emulator);
  EXPECT_ERROR(InputError, open_device({kind}, newer), "cannot run code for " + newer.arch);
  EXPECT_ERROR(InputError, run_once(*device, ticket_program(newer)), "cannot run code for");
  EXPECT_ERROR(UnavailableError, open_device({kind, 2}), "the last is");
}

using HipStandIn = OnDevice;
INSTANTIATE_TEST_SUITE_P(On, HipStandIn, testing::Values(kHipStandIn),
                         testing::PrintToStringParamName());

Target target_of(const stand_in::AmdModel& model) {
  gpu().amd = model;
  return open_device({DeviceKind::hip})->info().target;
}

TEST_P(HipStandIn, PairsOfComputeUnitsCountAsTwo) {
  Target target = target_of({"Radeon RX 7900 XTX", "gfx1100", 32, 48, 1249000, 384});
  target.l2_bytes = find_target("rx7900xtx").l2_bytes;
  EXPECT_EQ(target, find_target("rx7900xtx"));
  const ScopedVariable single("GPU_ENABLE_WGP_MODE", "0");
  EXPECT_EQ(target_of({"Radeon RX 7900 XTX", "gfx1100", 32, 96}).sm_count, 96);
}

TEST_P(HipStandIn, AModelWithNoRowHasThePeakOfItsMemory) {
  const auto peak = [](const stand_in::AmdModel& model) {
    return target_of(model).memory_bandwidth;
  };
  EXPECT_NEAR(peak({"AMD Instinct MI50", "gfx906", 64, 60, 1000000, 4096}), 1024, 1);
  EXPECT_NEAR(peak({"AMD Radeon Graphics", "gfx942", 64, 228, 1300000, 8192, true}), 5300, 50);
  EXPECT_NEAR(peak({"Radeon RX 7900 XT", "gfx1100", 32, 42, 1249000, 320}), 800, 1);
  EXPECT_EQ(peak({"AMD Radeon 8060S", "gfx1151", 32, 20, 1000000, 256, true}), 0);
}

TEST_P(HipStandIn, EvictionCoversTheInfinityCache) {
  for (const char* name : {"AMD Instinct MI300X", "AMD Instinct MI325X"}) {
    const Program eviction = eviction_program(target_of({name, "gfx942", 64, 304}));
    EXPECT_GT(eviction.buffers[0].bytes(), 4 * (256 << 20)) << name;
  }
}

TEST_P(HipStandIn, AnArchitectureWithNoRowIsTheGpusOwn) {
  EXPECT_ERROR(InputError, device_target("gfx1031"), "unknown target");
  const Target own = target_of({"AMD Radeon RX 6700 XT", "gfx1031", 32, 20, 1000000, 192});
  EXPECT_EQ(own.sm_count, 40);
  EXPECT_EQ(device_target("gfx1031"), own);
  run_once(*open_device({}, own), ticket_program(own));
  EXPECT_FALSE(gpu().launches.empty());
}

TEST_P(HipStandIn, AutoPassesOverADisplayAndWhatTheCompilerLacks) {
  if (!list_devices().front().devices.empty()) GTEST_SKIP() << "an NVIDIA GPU comes first";
  const auto chosen = [](const stand_in::AmdModel& model) {
    gpu().amd = model;
    return open_device({})->info().kind;
  };
  EXPECT_EQ(chosen({"AMD Radeon Graphics", "gfx1036", 32, 1, 2400000, 128, true}),
            DeviceKind::emulator);
  EXPECT_EQ(chosen({"AMD Radeon Graphics", "gfx9999", 32, 40}), DeviceKind::emulator);
  EXPECT_EQ(chosen({"AMD Radeon RX 6700 XT", "gfx1031", 32, 20}), DeviceKind::hip);
}

TEST(KnownModel, IsNoPartOfALongerNumber) {
  EXPECT_EQ(known_model("NVIDIA L4", "sm_89"), &find_target("l4"));
  EXPECT_EQ(known_model("NVIDIA L40S", "sm_89"), &find_target("l40s"));
  EXPECT_EQ(known_model("NVIDIA L40", "sm_89"), nullptr);
  EXPECT_EQ(known_model("Tesla T4", "sm_75"), &find_target("t4"));
  EXPECT_EQ(known_model("NVIDIA T400 4GB", "sm_75"), nullptr);
  EXPECT_EQ(known_model("NVIDIA A100 80GB PCIe", "sm_80"), &find_target("a100"));
}

TEST_P(CudaStandIn, ClustersAndOverlapAreLaunchAttributes) {
  Program program = ticket_program(target());
  program.launches[0].grid = program.launches[0].cluster = {4, 2, 1};
  program.launches[1].dependence = Dependence::overlapped;
  run_once(*device, program);
  EXPECT_THAT(gpu().launches.at(0).cluster, ElementsAre(4, 2, 1));
  EXPECT_FALSE(gpu().launches.at(0).overlapped);
  EXPECT_THAT(gpu().launches.at(1).cluster, ElementsAre(1, 1, 1));
  EXPECT_TRUE(gpu().launches.at(1).overlapped);
}

TEST_P(CudaStandIn, AnEarlierGenerationRunsAsPtx) {
  run_once(*device, ticket_program(target()));
  EXPECT_THAT(gpu().last_image, testing::StartsWith("\177ELF"));
  run_once(*device, ticket_program(find_target("sm_80")));
  EXPECT_THAT(gpu().last_image, testing::HasSubstr(".target sm_80"));
}

}  // namespace
}  // namespace kw
