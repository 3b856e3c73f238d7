#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace kw::stand_in {

struct LaunchRecord {
  std::string kernel;
  std::array<unsigned, 3> grid;
  std::array<unsigned, 3> block;
  unsigned shared_bytes = 0;
  void* stream = nullptr;
  std::array<unsigned, 3> cluster = {1, 1, 1};
  bool overlapped = false;
  bool cooperative = false;
  int device = 0;
  std::uint64_t start_ns = 0;
  std::uint64_t end_ns = 0;
};

/// A kernel of test_support.h's source or of bench's own, written again for the host.
struct Kernel {
  std::string name;
  std::vector<std::size_t> parameter_bytes;
  void (*run)(void** arguments);
  int dynamic_shared_limit = 48 * 1024;
};

template <class T>
T argument(void** arguments, int index) {
  return *static_cast<T*>(arguments[index]);
}

/// The tuner's own kernels, and one for it to tune.
std::vector<Kernel> tuning_kernels();

/// What the HIP runtime reports of every card.
struct AmdModel {
  const char* name = "AMD Instinct MI210";
  const char* arch = "gfx90a:sramecc+:xnack-";
  int wave_width = 64;
  int units = 104;
  int memory_khz = 1600000;
  int bus_bits = 4096;
  bool integrated = false;
};

/// A stream that is being captured into a CUDA graph, if any.
struct Capture {
  void* stream = nullptr;
  std::uint64_t id = 0;
  /// What the graph keeps alive.
  std::vector<std::shared_ptr<void>> retained;
  /// Calls that would have ended it.
  int forbidden_calls = 0;
};

/// The two GPUs behind every stand-in library, which a test can inspect. Work is done at once.
struct Gpu {
  static constexpr std::size_t kMemoryBytes = std::size_t{1} << 30;
  static constexpr std::uint64_t kLaunchNs = 2000;

  /// Null when memory runs out.
  void* allocate(std::size_t bytes);
  void* create_handle() { return allocate(sizeof clock_ns); }
  /// Of memory or a handle.
  void release(void* memory);
  /// Null if there is none.
  Kernel* kernel(const std::string& name);
  void launch(const Kernel& kernel, LaunchRecord record, void** arguments);

  Gpu();
  std::vector<Kernel> kernels;
  std::vector<LaunchRecord> launches;
  /// For a profiler: called just before a launch runs.
  void (*on_launch)(void* context, const LaunchRecord& launch) = nullptr;
  std::string last_image;
  int live_handles = 0;
  bool faulted = false;
  Capture capture;
  AmdModel amd;
  std::uint64_t clock_ns = 1000;
};

Gpu& gpu();

/// The calling thread's device: for CUDA, its context. -1 at first.
int& current_device();
/// Whether the calling thread may allocate and free during a capture.
bool& is_relaxed();

}  // namespace kw::stand_in
