#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "harness/results/json.h"

namespace kw {

/// What is known of one call. A device leaves out what it cannot tell.
struct Evidence {
  double needed_bytes = 0;
  std::optional<double> kernel_us;
  /// The least time for the needed bytes, over the time taken.
  std::optional<double> efficiency;
  std::optional<double> dram_bytes;
  /// How often each needed byte of input is read from DRAM, or on the emulator by any warp.
  std::optional<double> reads_per_input;
  /// The bytes of those inputs.
  double input_bytes = 0;
  /// As `reads_per_input`, from L2.
  std::optional<double> l2_reads_per_input;
  /// The bytes of all the sectors that warps ask for, and the share of them that they use.
  std::optional<double> requested_bytes;
  std::optional<double> sector_efficiency;
  std::optional<double> bank_conflicts;
  /// Shares of the most that an SM can hold, and can issue.
  std::optional<double> occupancy;
  std::optional<double> issue_share;
  /// Per thread.
  std::optional<double> spill_bytes;
};

std::span<const std::string_view> figure_names();
/// The key that a diagnosis needs to tell that limit. Throws InputError if there is no such limit.
std::string_view figure_behind(std::string_view limit);

/// `limit`, `summary` and each figure that is known.
Json diagnose(const Evidence& evidence);

}  // namespace kw
