#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "tools/command.h"

namespace kw::cli {

/// Smaller graphs would have too few shapes to draw from.
inline constexpr std::uint64_t kLeastSpeedElements = 1 << 14;

/// `fuzz --speed`. With no `most_elements`, the graphs are as large as suits the device.
Exit fuzz_speed(std::span<const std::uint64_t> numbers, std::optional<std::int64_t> most_elements);

}  // namespace kw::cli
