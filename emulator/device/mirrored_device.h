#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "emulator/execute/global_memory.h"
#include "runtime/device/device_backend.h"

namespace kw::emulator {

/// Runs kernels for a framework that keeps its tensors in the host's memory, and works on them
/// there between launches.
///
/// A kernel sees each tensor at a *mirror*, which is brought up to date before a launch and copied
/// back after it. Mirrors lie far apart, so that an overrun lands in no other tensor. The nth
/// mirror of a call has the address that it had in the last, since the checkers repeat a call and
/// compare its accesses. Under a Loan the launches are that device's, with its checkers.
class MirroredDevice {
 public:
  struct Function {
    KernelHandle handle = nullptr;
    std::vector<std::size_t> parameter_bytes;
  };

  /// Throws UnsupportedError for a target that does not run PTX.
  explicit MirroredDevice(const Target& target);

  const DeviceInfo& info() const { return device_->info(); }

  /// From PTX, or a cubin that holds it. The function lasts as long as this device.
  Function load(std::string_view image, const std::string& name);

  /// Forgets every tensor.
  void begin_call();
  /// Makes a buffer of the Loan the mirror of `host`.
  void bind(std::span<std::byte> host, std::byte* buffer);
  /// Returns the address of a new mirror.
  std::byte* add(std::span<std::byte> host);
  /// How findings name it, and whether the host has written to it. That is also seen from any byte
  /// that has changed.
  void describe(std::byte* mirror, const std::string& name, std::uint32_t element_bytes,
                bool is_written);
  void remove(std::byte* mirror);

  /// Each argument has the bytes of its parameter. Under a Loan, an error also ends that.
  void launch(const Function& function, const LaunchShape& shape,
              std::span<const std::string> arguments);

  /// The host has copied a result to a buffer of the Loan, from an address within a mirror or from
  /// elsewhere. Bytes that nothing had written then count as unwritten there.
  void note_result(std::span<const std::byte> buffer, const std::byte* from);

 private:
  struct Mirror {
    std::span<std::byte> host;
    /// Its name is null for a buffer of the Loan.
    Region region;
    bool is_written = false;
  };

  static void bring_up_to_date(Mirror& mirror);

  std::unique_ptr<DeviceBackend> device_;
  std::vector<std::unique_ptr<Module>> modules_;
  GlobalMemory memory_;
  /// By their number in a call.
  std::vector<std::span<std::byte>> allocations_;
  std::size_t used_ = 0;
  std::map<const std::byte*, Mirror> mirrors_;
  /// A checker may name a mirror after it has been removed.
  std::set<std::string> names_;
};

}  // namespace kw::emulator
