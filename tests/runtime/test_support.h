#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <memory>
#include <optional>
#include <ostream>
#include <string>
#include <vector>

#include "kernwright/error.h"
#include "runtime/device/handles.h"

namespace kw {

/// Kernels in the subset that CUDA and HIP share. The stand-in GPU has each one too.
extern const char* const kTestKernels;

/// y = x * 3 over 100 floats, in two launches with scratch between them.
Program scale_program(const Target& target);
/// Takes one ticket from a zeroed counter, and writes the count to its one output.
Program ticket_program(const Target& target);

class ScopedVariable {
 public:
  ScopedVariable(const char* name, const std::string& value);
  ScopedVariable(const ScopedVariable&) = delete;
  ScopedVariable& operator=(const ScopedVariable&) = delete;
  ~ScopedVariable();

 private:
  const char* name_;
  std::optional<std::string> previous_;
};

/// An empty cache, in a folder with a space in its name.
class ScopedCache {
 public:
  ScopedCache();
  ~ScopedCache();
  const std::string& folder() const { return folder_; }
  std::vector<std::string> entries() const;

 private:
  std::string folder_;
  ScopedVariable variable_;
};

/// The root of stand-in libraries by that name, and whether the build had the headers for one.
std::string stand_in_root(const std::string& name);
bool has_stand_in(const std::string& root, const std::string& library);

struct TestDevice {
  const char* label;
  const char* spec;
  /// The library that stands in for the vendor's, or null for the real device.
  const char* stand_in = nullptr;

  friend std::ostream& operator<<(std::ostream& out, const TestDevice& device) {
    return out << device.label;
  }
};

inline constexpr TestDevice kEmulator = {"emulator", "emulator"};
inline constexpr TestDevice kCudaGpu = {"cuda_gpu", "cuda"};
inline constexpr TestDevice kHipGpu = {"hip_gpu", "hip"};
inline constexpr TestDevice kCudaStandIn = {"cuda_stand_in", "cuda", "libcuda.so.1"};
inline constexpr TestDevice kHipStandIn = {"hip_stand_in", "hip", "libamdhip64.so.7"};

/// Opens the device, or skips with the reason. Afterwards, a stand-in must have no handle left.
class OnDevice : public testing::TestWithParam<TestDevice> {
 protected:
  void SetUp() override;
  void TearDown() override;

  const Target& target() const { return device->info().target; }

  template <class T>
  DeviceMemory upload(const std::vector<T>& values) {
    DeviceMemory memory(*device, values.size() * sizeof(T));
    device->upload(memory.get(), values.data(), memory.bytes());
    return memory;
  }

  template <class T>
  std::vector<T> download(const DeviceMemory& memory) {
    std::vector<T> values(memory.bytes() / sizeof(T));
    device->download(values.data(), memory.get(), memory.bytes());
    return values;
  }

  std::unique_ptr<DeviceBackend> device;

 private:
  std::optional<ScopedVariable> root_;
};

/// The message of the `Thrown` that `action` throws.
template <class Thrown, class Action>
std::string message_of(Action action) {
  try {
    action();
  } catch (const Thrown& error) {
    return error.what();
  }
  return "nothing was thrown";
}

#define EXPECT_ERROR(Thrown, statement, text) \
  EXPECT_THAT(message_of<Thrown>([&] { statement; }), testing::HasSubstr(text))

}  // namespace kw
