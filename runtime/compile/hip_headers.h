#pragma once

#include <optional>
#include <string>
#include <string_view>

// Where HIP's own headers are.
namespace kw {

/// All that hipRTC predefines, as the one header that it carries.
struct HiprtcHeader {
  std::string_view text;
  /// Changes with the text, and is far shorter.
  std::string fingerprint;
};

/// Empty if hipRTC is not installed.
std::optional<HiprtcHeader> find_hiprtc_header();

/// The installation that has `include/hip/hip_runtime.h`. A distribution's comes last, since it is
/// mostly years older than the others.
std::optional<std::string> find_hip_headers();

}  // namespace kw
