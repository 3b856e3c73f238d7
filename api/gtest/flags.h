#pragma once

#include <cstdint>
#include <string>

namespace kw::gtest {

struct Flags {
  std::string device;
  std::string target;
  std::uint64_t seed = 0;
  bool update_goldens = false;
  bool remove_orphans = false;
  bool fail_skips = false;
};

/// The --kw_ flags as they are now. They are read from the process's command line, so they work
/// under any main function. Throws InputError for one that is unknown or has a bad value.
Flags current_flags();

std::string flags_help();

/// The path by which this program was started.
const std::string& program_path();

}  // namespace kw::gtest
