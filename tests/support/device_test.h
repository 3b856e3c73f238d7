#pragma once

#include <gtest/gtest.h>

#include <memory>
#include <ostream>
#include <string>
#include <vector>

#include "runtime/device/device_backend.h"
#include "tests/support/kernels.h"

namespace kw::test {

/// Where one instance of a suite runs, and on which of the suite's subjects, if it has any.
struct Instance {
  /// The target that the emulator follows. Empty for a GPU.
  std::string emulated_target;
  std::string subject;
};

/// Such as "emulator_sm_90_f16" or "gpu_f16", so the filter `*/gpu*` picks what needs a GPU.
std::ostream& operator<<(std::ostream& stream, const Instance& instance);

/// The emulator with 32 and with 64 lanes, and a GPU.
std::vector<Instance> on_each_device(const std::vector<std::string>& subjects = {""});
std::vector<Instance> on_gpu();

/// Opens its instance's device, or skips with the reason. Instantiate it with
/// `ValuesIn(on_each_device())` and `PrintToStringParamName()`.
class DeviceTest : public testing::TestWithParam<Instance> {
 protected:
  void SetUp() override;

  DeviceBackend& device() const { return *device_; }
  bool is_emulated() const { return !GetParam().emulated_target.empty(); }
  const std::string& subject() const { return GetParam().subject; }

  TestKernel kernel(const std::string& text, const std::string& schedule = {}) const {
    return {parse_kernel(text), *device_, schedule};
  }

 private:
  std::shared_ptr<DeviceBackend> device_;
};

}  // namespace kw::test
