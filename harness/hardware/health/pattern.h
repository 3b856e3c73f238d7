#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>

#include "kernwright/result.h"
#include "runtime/device/handles.h"

namespace kw::health {

/// Word i is `first + i * step`, modulo 2^32. A sum of patterns is one too.
struct Pattern {
  /// It is odd, so no two words are the same, and it changes all their bits.
  static constexpr std::uint32_t kStep = 2654435761;

  std::uint32_t first = 0;
  std::uint32_t step = kStep;

  /// One that differs from this in every word.
  Pattern opposite() const { return {~first, 0 - step}; }
};

void fill_on_host(std::span<std::uint32_t> words, Pattern pattern);
/// A `mismatch`, unless the words are the pattern.
std::optional<Finding> check_on_host(std::span<const std::uint32_t> words, Pattern pattern);

/// The same in a device's memory. Both are complete on return.
class DevicePatterns {
 public:
  explicit DevicePatterns(DeviceBackend& device);

  void fill(const DeviceMemory& memory, Pattern pattern);
  std::optional<Finding> check(const DeviceMemory& memory, Pattern pattern);
  /// `sums` has 64 bits for each row. Sums of 32 would repeat, and hide a read of the wrong place.
  std::optional<Finding> check_row_sums(const DeviceMemory& sums, Pattern pattern,
                                        std::uint64_t columns);

 private:
  void launch(const char* kernel, const DeviceMemory& memory, Pattern pattern);

  DeviceBackend& device_;
  std::unique_ptr<Module> module_;
  DeviceMemory tally_;
};

}  // namespace kw::health
