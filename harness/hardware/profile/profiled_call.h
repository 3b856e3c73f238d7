#pragma once

#include <utility>

#include "harness/timing/bench/bench_program.h"
#include "runtime/device/device_access.h"

namespace kw {

/// A program with random inputs, on a device that outlives it.
struct ProfiledCall {
  ProfiledCall(const Graph& specification, Program source, DeviceBackend& on, std::uint64_t seed)
      : graph(specification),
        device(DeviceAccess::wrap({&on, [](DeviceBackend*) {}})),
        loaded(on, std::move(source)),
        tensors(graph, on, seed) {}

  DeviceBackend& backend() const { return loaded.device(); }
  bool is_emulated() const { return device.is_emulator(); }
  void launch() const { loaded.launch_as_timed(tensors.pointers()); }

  /// The first call loads kernels and allocates scratch, which is not to be counted.
  void warm_up() const {
    if (is_emulated()) return;
    launch();
    device.synchronize();
  }

  const Graph& graph;
  Device device;
  LoadedProgram loaded;
  BenchTensors tensors;
};

}  // namespace kw
