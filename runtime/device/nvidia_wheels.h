#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace kw {

/// The parts of CUDA that pip has installed, each with a `lib` or `bin` as a toolkit has.
struct WheelRoots {
  std::vector<std::string> before_system;
  std::vector<std::string> after_system;
};

/// `folders` are those named `nvidia` in site-packages, with colons between. `driver` is the text
/// of /proc/driver/nvidia/version, if any.
///
/// CUDA 12's wheels can stand beside CUDA 13's. A driver of CUDA 12 cannot load what 13 compiles,
/// so with one, 13 serves only where there is nothing else, for the emulator's sake.
WheelRoots wheel_roots(std::string_view folders, std::string_view driver);

/// For this machine, and KW_NVIDIA_WHEELS, which the Python package sets.
WheelRoots wheel_roots();

}  // namespace kw
