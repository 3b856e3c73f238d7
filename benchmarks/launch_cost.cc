#include "benchmarks/launch_cost.h"

#include <dlpack/dlpack.h>

#include <algorithm>
#include <chrono>
#include <string>
#include <vector>

#include "api/cpp/program_for.h"
#include "harness/timing/bench/statistics.h"
#include "ir/dtype.h"
#include "ir/sizes.h"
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

/// For the integers and floats of 16 bits and more.
DLTensor describe(TensorSpec& spec, void* data) {
  const DType dtype = spec.type.dtype;
  const DLDataTypeCode integer = is_signed_integer(dtype) ? kDLInt : kDLUInt;
  const DLDataTypeCode code = dtype == DType::bf16 ? kDLBfloat
                              : is_float(dtype)    ? kDLFloat
                                                   : integer;
  return {data,
          {kDLCUDA, 0},
          static_cast<int>(spec.strides.size()),
          {static_cast<std::uint8_t>(code), static_cast<std::uint8_t>(8 * size_of(dtype)), 1},
          spec.type.shape.data(),
          spec.strides.data(),
          0};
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
  std::vector<TensorSpec> specs = kernel.inputs();
  std::ranges::move(kernel.outputs(), std::back_inserter(specs));
  std::vector<void*> tensors(pointers.begin(), pointers.begin() + std::ssize(specs));
  IntList sizes = values_of(kernel.sizes());
  for (std::int64_t& size : sizes) tensors.push_back(&size);
  std::vector<LaunchArgument> described;
  described.reserve(specs.size());
  for (TensorSpec& spec : specs) described.emplace_back(describe(spec, pointers[described.size()]));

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
  std::vector<double> with_shapes;
  std::vector<double> theirs;
  for (int round = 0; round < 200; ++round) {
    ours.push_back(host_us(stream, [&] { executable.launch(tensors, handle); }));
    with_shapes.push_back(host_us(stream, [&] { executable.launch(described, handle); }));
    theirs.push_back(host_us(stream, [&] {
      for (auto& [launch, function, arguments] : bare) {
        require(driver.launch(function, launch->grid.x, launch->grid.y, launch->grid.z,
                              launch->block.x, launch->block.y, launch->block.z,
                              launch->dynamic_shared_bytes, handle, arguments.data(), nullptr));
      }
    }));
  }
  stream.synchronize();
  return {bare.size(), median(ours), median(theirs), median(with_shapes)};
}

}  // namespace kw
