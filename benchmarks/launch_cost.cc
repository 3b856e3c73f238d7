#include "benchmarks/launch_cost.h"

#include <chrono>
#include <string>
#include <vector>

#include "api/cpp/program_for.h"
#include "harness/timing/bench/statistics.h"
#include "runtime/device/device_access.h"
#include "runtime/device/vendor_library.h"

namespace kw {
namespace {

/// The driver with nothing of ours in between.
struct BareDriver {
  SharedLibrary library{find_vendor_library(Dialect::cuda, "NVIDIA's driver", {"libcuda.so.1"})};
  int (*load)(void**, const void*) = library.require("cuModuleLoadData");
  int (*function)(void**, void*, const char*) = library.require("cuModuleGetFunction");
  int (*launch)(void*, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, void*,
                void**, void**) = library.require("cuLaunchKernel");
};

struct BareLaunch {
  const Launch* launch = nullptr;
  void* function = nullptr;
  std::vector<void*> arguments = {};
};

void require(int status) {
  if (status != 0) throw ExecutionError("the driver returned " + std::to_string(status));
}

/// Few enough calls that the queue never fills.
template <class Call>
double host_us(const DeviceStream& stream, Call call) {
  constexpr int kCalls = 100;
  stream.synchronize();
  const auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < kCalls; ++i) call();
  const auto end = std::chrono::steady_clock::now();
  return std::chrono::duration<double, std::micro>(end - start).count() / kCalls;
}

}  // namespace

LaunchCost measure_launch_cost(const Kernel& kernel, const Device& device,
                               const KernelOptions& options) {
  DeviceBackend& backend = *DeviceAccess::backend(device);
  const Executable executable = Executable::compile(kernel, device, options);
  Program program = program_for(kernel, backend, options);
  std::vector<DeviceBuffer> memory;
  std::vector<void*> pointers;
  for (const Buffer& buffer : program.buffers) {
    pointers.push_back(memory.emplace_back(device.allocate(buffer.bytes())).data());
    backend.fill(pointers.back(), {DType::u8, 0}, buffer.bytes(), nullptr);
  }
  const auto tensors = std::span(pointers).first(kernel.inputs().size() + kernel.outputs().size());

  const BareDriver driver;
  void* module = nullptr;
  require(driver.load(&module, backend.compile(program).bytes.c_str()));
  std::vector<BareLaunch> bare;
  for (Launch& launch : program.launches) {
    if (launch.cluster.volume() != 1 || launch.dependence != Dependence::serial) {
      throw InputError("cuLaunchKernel cannot make these launches");
    }
    BareLaunch& packed = bare.emplace_back(BareLaunch{&launch});
    require(driver.function(&packed.function, module, launch.kernel.c_str()));
    for (Argument& argument : launch.arguments) {
      const auto* buffer = std::get_if<BufferArgument>(&argument);
      packed.arguments.push_back(buffer != nullptr ? static_cast<void*>(&pointers[buffer->index])
                                                   : &std::get<Scalar>(argument).bits);
    }
  }

  const DeviceStream stream = device.create_stream();
  void* const handle = stream.handle();
  std::vector<double> ours;
  std::vector<double> theirs;
  for (int round = 0; round < 200; ++round) {
    ours.push_back(host_us(stream, [&] { executable.launch(tensors, handle); }));
    theirs.push_back(host_us(stream, [&] {
      for (auto& [launch, function, arguments] : bare) {
        require(driver.launch(function, launch->grid.x, launch->grid.y, launch->grid.z,
                              launch->block.x, launch->block.y, launch->block.z,
                              launch->dynamic_shared_bytes, handle, arguments.data(), nullptr));
      }
    }));
  }
  stream.synchronize();
  return {bare.size(), median(ours), median(theirs)};
}

}  // namespace kw
