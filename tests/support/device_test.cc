#include "tests/support/device_test.h"

#include "harness/device/open_device.h"

namespace kw::test {
namespace {

struct Gpu {
  std::shared_ptr<DeviceBackend> device;
  std::string why_absent;
};

/// Stays open, since a new context for each test would take longer than the tests.
const Gpu& first_gpu() {
  static const Gpu gpu = [] {
    std::string reasons;
    for (const DeviceListing& listing : list_devices()) {
      if (listing.kind == DeviceKind::emulator) continue;
      if (!listing.devices.empty()) return Gpu{open_device({.kind = listing.kind})};
      reasons += (reasons.empty() ? "" : "; ") + listing.reason;
    }
    return Gpu{nullptr, reasons};
  }();
  return gpu;
}

}  // namespace

std::ostream& operator<<(std::ostream& stream, const Instance& instance) {
  stream << (instance.emulated_target.empty() ? "gpu" : "emulator_" + instance.emulated_target);
  return instance.subject.empty() ? stream : stream << '_' << instance.subject;
}

std::vector<Instance> on_each_device(const std::vector<std::string>& subjects) {
  std::vector<Instance> instances;
  for (const char* target : {"sm_90", "gfx942", ""}) {
    for (const std::string& subject : subjects) instances.push_back({target, subject});
  }
  return instances;
}

std::vector<Instance> on_gpu() { return {Instance{}}; }

void DeviceTest::SetUp() {
  if (is_emulated()) {
    device_ = open_device({.kind = DeviceKind::emulator}, find_target(GetParam().emulated_target));
    return;
  }
  device_ = first_gpu().device;
  if (!device_) GTEST_SKIP() << "needs a GPU: " << first_gpu().why_absent;
}

}  // namespace kw::test
