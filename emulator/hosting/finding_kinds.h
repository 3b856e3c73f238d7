#pragma once

#include <array>
#include <string_view>

#include "emulator/state/fault.h"

namespace kw::hosting {

// The kinds of finding that only whole programs have. docs/sanitize.md lists them.
inline constexpr std::string_view kUseAfterFree = "use_after_free";
inline constexpr std::string_view kDoubleFree = "double_free";
inline constexpr std::string_view kInvalidFree = "invalid_free";
inline constexpr std::string_view kHostPointer = "host_pointer";
inline constexpr std::string_view kDevicePointer = "device_pointer";
inline constexpr std::string_view kLeak = "leak";
inline constexpr std::string_view kRefused = "refused";

/// With those of kernels.
inline constexpr std::array kAllKinds = {emulator::kRace,
                                         emulator::kOutOfBounds,
                                         emulator::kMisaligned,
                                         emulator::kUninitializedRead,
                                         emulator::kDivergentBarrier,
                                         emulator::kInvalidShuffle,
                                         emulator::kMbarrierMisuse,
                                         emulator::kCopyInFlight,
                                         emulator::kDeadlock,
                                         emulator::kTimeout,
                                         emulator::kAssertion,
                                         emulator::kOtherFault,
                                         emulator::kPartlyChecked,
                                         kUseAfterFree,
                                         kDoubleFree,
                                         kInvalidFree,
                                         kHostPointer,
                                         kDevicePointer,
                                         kLeak,
                                         kRefused};

}  // namespace kw::hosting
