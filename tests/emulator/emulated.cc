#include "tests/emulator/emulated.h"

#include <array>
#include <numeric>

namespace kw {

Emulated::Emulated(const std::string& target, const std::string& source,
                   const EmulatorOptions& options)
    : device_(open_emulator(find_target(target), options)),
      module_(device_->load(
          source.starts_with(".version")
              ? Binary{BinaryKind::ptx, source}
              : device_->compile({.target = find_target(target), .source = source}))) {}

Words Emulated::run(const LaunchShape& shape, Words x) {
  const DeviceMemory memory(*device_, x.size() * sizeof(x[0]));
  void* address = memory.get();
  void* argument = static_cast<void*>(&address);
  device_->upload(address, x.data(), memory.bytes());
  device_->launch(module_->kernel("k"), shape, &argument, nullptr);
  device_->download(x.data(), address, memory.bytes());
  return x;
}

CheckReport Emulated::check(const std::vector<LaunchShape>& launches, RunOrder order) {
  constexpr std::size_t kWords = 4096;
  constexpr std::size_t kBytes = kWords * sizeof(std::uint32_t);
  const DeviceMemory x(*device_, kBytes);
  const DeviceMemory y(*device_, kBytes);
  const DeviceMemory in(*device_, kBytes);
  device_->upload(in.get(), iota(kWords).data(), kBytes);
  std::array pointers = {x.get(), y.get(), in.get()};
  std::array<void*, 3> arguments = {static_cast<void*>(&pointers[0]),
                                    static_cast<void*>(&pointers[1]),
                                    static_cast<void*>(&pointers[2])};
  const auto checker = device_->checker({{"x", x.get(), kBytes, 4, BufferRole::output, true},
                                         {"y", y.get(), kBytes, 4, BufferRole::scratch},
                                         {"in", in.get(), kBytes, 4, BufferRole::input}});
  return checker->check(
      [&](std::uint8_t poison) {
        device_->fill(x.get(), {DType::u8, 0}, kBytes, nullptr);
        device_->fill(y.get(), {DType::u8, poison}, kBytes, nullptr);
        for (const LaunchShape& shape : launches) {
          device_->launch(module_->kernel("k"), shape, arguments.data(), nullptr);
        }
      },
      0xff, order);
}

std::string kernel(const std::string& body) {
  return "extern \"C\" __global__ void k(unsigned* x) { const unsigned t = threadIdx.x;\n" + body +
         "\n}\n";
}

Words iota(std::size_t count) {
  Words words(count);
  std::iota(words.begin(), words.end(), 0);
  return words;
}

std::string fault_of(const std::string& target, const std::string& body, const LaunchShape& shape) {
  try {
    Emulated(target, kernel(body), {.iteration_limit = 1 << 20}).run(shape, Words(64));
  } catch (const ExecutionError& error) {
    return error.what();
  }
  return "no fault";
}

std::string refusal_of(const std::string& target, const std::string& source) {
  try {
    const Emulated loaded(target, source);
  } catch (const UnavailableError& error) {
    return error.what();
  }
  return "supported";
}

INSTANTIATE_TEST_SUITE_P(Emulator, EveryTarget, testing::Values("sm_90", "gfx942", "gfx1100"),
                         [](const auto& info) { return info.param; });

}  // namespace kw
