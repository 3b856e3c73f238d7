#pragma once

#include <string>
#include <string_view>
#include <utility>

#include "kernwright/error.h"
#include "kernwright/result.h"

namespace kw::emulator {

// The kinds of finding. docs/emulator.md lists them, and programs rely on their names.
inline constexpr std::string_view kOutOfBounds = "out_of_bounds";
inline constexpr std::string_view kMisaligned = "misaligned";
inline constexpr std::string_view kInputChanged = "input_changed";
inline constexpr std::string_view kUninitializedRead = "uninitialized_read";
inline constexpr std::string_view kUnwritten = "unwritten";
inline constexpr std::string_view kRace = "race";
inline constexpr std::string_view kDivergentBarrier = "divergent_barrier";
inline constexpr std::string_view kInvalidShuffle = "invalid_shuffle";
inline constexpr std::string_view kMbarrierMisuse = "mbarrier_misuse";
inline constexpr std::string_view kCopyInFlight = "copy_in_flight";
inline constexpr std::string_view kDeadlock = "deadlock";
inline constexpr std::string_view kTimeout = "timeout";
inline constexpr std::string_view kAssertion = "assertion";
inline constexpr std::string_view kOtherFault = "fault";
inline constexpr std::string_view kPartlyChecked = "partly_checked";

/// What ends a launch at once.
class KernelFault : public ExecutionError {
 public:
  explicit KernelFault(Finding finding)
      : ExecutionError(in_words(finding)), finding_(std::move(finding)) {}

  const Finding& finding() const { return finding_; }

 private:
  static std::string in_words(const Finding& finding) {
    if (finding.kind == kOtherFault || finding.kind == kAssertion) return finding.message;
    std::string words = finding.kind;
    for (char& letter : words) letter = letter == '_' ? ' ' : letter;
    return words + ": " + finding.message;
  }

  Finding finding_;
};

}  // namespace kw::emulator
