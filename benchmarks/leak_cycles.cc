// Whether compiling (from the cache), running and freeing a kernel leaks. See docs/limits.md.
// usage: leak_cycles [DEVICE [CYCLES]]

#include <fmt/core.h>
#include <malloc.h>
#include <unistd.h>

#include <cstdint>
#include <exception>
#include <filesystem>
#include <fstream>
#include <optional>
#include <string>
#include <vector>

#include "kernwright/kernwright.h"
#include "runtime/device/vendor_library.h"

namespace kw {
namespace {

constexpr int kWarmCycles = 200;
constexpr std::int64_t kElements = 4096;

struct Usage {
  const char* name;
  std::int64_t amount;
  /// What pools and allocators may take once, however many cycles there are.
  std::int64_t slack;
};

/// Of the whole GPU, so nothing else may be using it. Our context is this thread's current one.
std::optional<std::int64_t> gpu_bytes_in_use(const Device& device) {
  if (device.is_emulator() || !device.target().starts_with("sm_")) return std::nullopt;
  const SharedLibrary driver(find_vendor_library(Dialect::cuda, "the driver", {"libcuda.so.1"}));
  int (*get_info)(std::size_t*, std::size_t*) = driver.require("cuMemGetInfo_v2");
  std::size_t free = 0;
  std::size_t total = 0;
  if (get_info(&free, &total) != 0) throw UnavailableError("cuMemGetInfo failed");
  return static_cast<std::int64_t>(total - free);
}

std::vector<Usage> usage(const Device& device) {
  const std::optional<std::int64_t> gpu_bytes = gpu_bytes_in_use(device);
  std::int64_t pages = 0;
  std::int64_t resident_pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> resident_pages;
  const struct mallinfo2 heap = mallinfo2();
  const std::int64_t files =
      std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {});
  std::vector<Usage> all{
      {"heap bytes", static_cast<std::int64_t>(heap.uordblks + heap.hblkhd), 128 << 10},
      {"resident bytes", resident_pages * sysconf(_SC_PAGESIZE), 4 << 20},
      {"open files", files, 0}};
  if (gpu_bytes) all.push_back({"device bytes", *gpu_bytes, 0});
  return all;
}

/// The schedule gives it scratch memory and a second launch.
void cycle(const Kernel& kernel, const Device& device) {
  const Executable sum =
      Executable::compile(kernel, device, {.schedule = "threads=32,split=2,finish=launch"});
  const std::vector<float> ones(kElements, 1);
  const DeviceBuffer x = device.upload(ones.data(), ones.size() * sizeof(float));
  const DeviceBuffer y = device.allocate(sizeof(float));
  const DeviceStream stream = device.create_stream();
  sum.launch({x.data(), y.data()}, stream.handle());
  stream.synchronize();
  float total = 0;
  y.download(&total, sizeof total);
  if (total != kElements) throw ExecutionError(fmt::format("the sum is wrong: {}", total));
}

bool measure(const Device& device, int cycles) {
  if (cycles < 1) throw InputError("there must be at least one cycle");
  const Kernel kernel =
      parse_kernels(fmt::format("kernel k(x: f32[{}]) {{\ny = sum(x)\nreturn y\n}}", kElements))
          .at(0);
  for (int i = 0; i < kWarmCycles; ++i) cycle(kernel, device);
  const std::vector<Usage> before = usage(device);
  for (int i = 0; i < cycles; ++i) cycle(kernel, device);
  const std::vector<Usage> after = usage(device);

  fmt::print("Growth over {} cycles on {}\n", cycles, device.name());
  bool met = true;
  for (std::size_t i = 0; i < after.size(); ++i) {
    const std::int64_t growth = after[i].amount - before[i].amount;
    const bool leaks = growth > after[i].slack;
    fmt::print("  {:<16}{:>12} ({:.1f} a cycle){}\n", after[i].name, growth,
               static_cast<double>(growth) / cycles, leaks ? "  leak" : "");
    met &= !leaks;
  }
  return met;
}

}  // namespace
}  // namespace kw

int main(int argc, char** argv) {
  try {
    const kw::Device device = kw::Device::open(argc > 1 ? argv[1] : "auto");
    return kw::measure(device, argc > 2 ? std::stoi(argv[2]) : 10'000) ? 0 : 1;
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}\n", error.what());
    return 2;
  }
}
