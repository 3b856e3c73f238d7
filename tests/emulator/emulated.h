#pragma once

#include <gmock/gmock.h>

#include <cstdint>
#include <string>
#include <vector>

#include "emulator/emulator.h"
#include "kernwright/error.h"
#include "runtime/device/handles.h"

namespace kw {

using Words = std::vector<std::uint32_t>;

/// Source or PTX that is loaded on an emulator of its own.
class Emulated {
 public:
  Emulated(const std::string& target, const std::string& source,
           const EmulatorOptions& options = {});

  /// Launches `k(unsigned* x)` on a copy of `x`, and returns what that then holds.
  Words run(const LaunchShape& shape, Words x);

  /// Runs `k(unsigned* x, unsigned* y, const unsigned* in)` under the checkers, once for each
  /// shape. `x` is 4096 zeros, `y` is as many undefined words, and `in` counts from zero.
  CheckReport check(const std::vector<LaunchShape>& launches, RunOrder order = {});

  DeviceBackend& device() { return *device_; }
  Module& module() { return *module_; }

 private:
  std::unique_ptr<DeviceBackend> device_;
  std::unique_ptr<Module> module_;
};

/// The kernel `k(unsigned* x)` with that body, in which `t` is `threadIdx.x`.
std::string kernel(const std::string& body);

inline LaunchShape shape(std::uint32_t blocks, std::uint32_t threads, std::uint32_t cluster = 1) {
  return {.grid = {blocks}, .block = {threads}, .cluster = {cluster}};
}

/// 0, 1, 2...
Words iota(std::size_t count);

/// Runs a kernel's body on a buffer of that many zeros.
inline Words run(const std::string& target, const std::string& body, const LaunchShape& shape,
                 std::size_t words) {
  return Emulated(target, kernel(body)).run(shape, Words(words));
}

/// What the ExecutionError says, or "no fault". The buffer has 64 words.
std::string fault_of(const std::string& target, const std::string& body, const LaunchShape& shape);

/// What the UnavailableError says, or "supported".
std::string refusal_of(const std::string& target, const std::string& source);

/// For tests that hold in each dialect and at each warp width.
class EveryTarget : public testing::TestWithParam<std::string> {
 protected:
  static std::uint32_t width() { return find_target(GetParam()).warp_width; }
  static bool is_hip() { return find_target(GetParam()).dialect == Dialect::hip; }
};

}  // namespace kw
