#include "tests/runtime/stand_ins/gpu.h"

#include <cstdlib>
#include <cstring>

#include "tests/runtime/stand_ins/node.h"

namespace kw::stand_in {
namespace {

void scale(void** arguments) {
  const auto* x = argument<const float*>(arguments, 0);
  auto* y = argument<float*>(arguments, 1);
  for (int i = 0; i < argument<int>(arguments, 3); ++i) y[i] = x[i] * argument<float>(arguments, 2);
}

void take_ticket(void** arguments) { ++*argument<int*>(arguments, 0); }

void return_ticket(void** arguments) {
  *argument<int*>(arguments, 1) = *argument<int*>(arguments, 0);
  *argument<int*>(arguments, 0) = 0;
}

void add_scalars(void** arguments) {
  *argument<double*>(arguments, 0) =
      argument<signed char>(arguments, 1) + argument<short>(arguments, 2) +
      static_cast<double>(argument<long long>(arguments, 3)) + argument<double>(arguments, 4);
}

void through_shared(void** arguments) {
  *argument<int*>(arguments, 0) = argument<int>(arguments, 1);
}

void do_nothing(void** /*arguments*/) {}

/// 1800 MHz.
void count_cycles(void** arguments) {
  constexpr std::uint64_t kCyclesPerLaunch = 3600;
  *argument<std::uint64_t*>(arguments, 0) = kCyclesPerLaunch;
  *argument<std::uint64_t*>(arguments, 1) = Gpu::kLaunchNs;
}

}  // namespace

Gpu::Gpu()
    : kernels{{"scale", {8, 8, 4, 4}, scale},
              {"take_ticket", {8}, take_ticket},
              {"return_ticket", {8, 8}, return_ticket},
              {"add_scalars", {8, 1, 2, 8, 8}, add_scalars},
              {"through_shared", {8, 4}, through_shared},
              {"kw_evict_l2", {8, 8, 8}, do_nothing},
              {"kw_gate", {8, 8, 8}, do_nothing},
              {"kw_clock", {8, 8, 8}, count_cycles}} {
  for (Kernel& kernel : health_kernels()) kernels.push_back(std::move(kernel));
  for (Kernel& kernel : tuning_kernels()) kernels.push_back(std::move(kernel));
}

void* Gpu::allocate(std::size_t bytes) {
  if (capture.stream != nullptr && !is_relaxed()) ++capture.forbidden_calls;
  if (bytes > kMemoryBytes) return nullptr;
  ++live_handles;
  const std::size_t rounded = (bytes + 255) / 256 * 256;
  void* memory = std::memset(std::aligned_alloc(256, rounded), 0x5A, rounded);
  note_allocation(memory, bytes);
  return memory;
}

void Gpu::release(void* memory) {
  if (capture.stream != nullptr && !is_relaxed()) ++capture.forbidden_calls;
  --live_handles;
  std::free(memory);
}

Kernel* Gpu::kernel(const std::string& name) {
  for (Kernel& candidate : kernels) {
    if (candidate.name == name) return &candidate;
  }
  return nullptr;
}

void Gpu::launch(const Kernel& kernel, LaunchRecord record, void** arguments) {
  record.kernel = kernel.name;
  record.device = current_device();
  record.start_ns = clock_ns;
  clock_ns += kLaunchNs;
  kernel.run(arguments);
  record.end_ns = clock_ns;
  launches.push_back(std::move(record));
}

Gpu& gpu() {
  static Gpu instance;
  return instance;
}

bool& is_relaxed() {
  thread_local bool relaxed = false;
  return relaxed;
}

int& current_device() {
  thread_local int device = -1;
  return device;
}

}  // namespace kw::stand_in
