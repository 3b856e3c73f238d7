#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace kw {

/// The bytes that this process can still touch: what the machine has available, or less if a
/// control group says so, as under Docker or Slurm. `root` is put before /proc and /sys.
std::optional<double> available_system_bytes(const std::string& root = "");

/// Throws UnavailableError, which names `what`, if `bytes` are not available. Linux grants almost
/// any allocation and kills the process once it is used, so a failed one is no warning to rely on.
void require_system_memory(double bytes, std::string_view what);

}  // namespace kw
