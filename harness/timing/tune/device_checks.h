#pragma once

#include <cstdint>
#include <memory>

#include "runtime/device/handles.h"

namespace kw {

/// Only the source of the checks.
Program device_checks_program(const Target& target);

/// Reads tensors where they are, since a download would take longer than all else in a trial.
class DeviceChecks {
 public:
  struct Tally {
    /// Changes with any element's bits.
    std::uint64_t digest = 0;
    std::int64_t wrong = 0;
    std::int64_t first_wrong = 0;
  };

  explicit DeviceChecks(DeviceBackend& device);

  /// `low` and `high` hold AcceptedRanges.
  Tally compare(DType dtype, std::int64_t elements, const void* got, const void* low,
                const void* high);
  /// `memory` holds whole words of 8 bytes.
  std::uint64_t digest(const DeviceMemory& memory);

 private:
  DeviceBackend& device_;
  std::unique_ptr<Module> module_;
  DeviceMemory tally_;
};

}  // namespace kw
