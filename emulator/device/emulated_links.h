#pragma once

#include <cstddef>
#include <vector>

#include "runtime/device/links.h"

namespace kw::emulator {

/// Every emulated device reaches every other, and a copy is complete when it returns.
class EmulatedLinks final : public Links {
 public:
  explicit EmulatedLinks(DeviceBackend& device) : device_(device) {}

  void upload(void* to, const void* from, std::size_t bytes, StreamHandle /*stream*/) override {
    device_.upload(to, from, bytes);
  }

  void download(void* to, const void* from, std::size_t bytes, StreamHandle /*stream*/) override {
    device_.download(to, from, bytes);
  }

  bool connect(Links& /*peer*/) override { return true; }

  /// In two steps, so that each device checks that its range is its own.
  void send(Links& peer, void* to, const void* from, std::size_t bytes,
            StreamHandle /*stream*/) override {
    std::vector<std::byte> staged(bytes);
    device_.download(staged.data(), from, bytes);
    peer.upload(to, staged.data(), bytes, nullptr);
  }

  PcieRoute pcie_route() override { return {}; }

 private:
  DeviceBackend& device_;
};

}  // namespace kw::emulator
