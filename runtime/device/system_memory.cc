#include "runtime/device/system_memory.h"

#include <fmt/core.h>

#include <algorithm>
#include <fstream>

#include "kernwright/error.h"
#include "support/limits.h"

namespace kw {
namespace {

/// Below this, asking costs more than the allocation does.
constexpr double kSmallBytes = 64 << 20;

/// The number after the word `key`; with no key, the number that the file starts with.
std::optional<double> number_in(const std::string& path, std::string_view key = {}) {
  std::ifstream file(path);
  file.imbue(std::locale::classic());
  for (std::string word; word != key && file >> word;) continue;
  double number = 0;
  return file >> number ? std::optional(number) : std::nullopt;
}

struct GroupFiles {
  /// How its line in /proc/self/cgroup goes on after the hierarchy's number.
  std::string_view controller;
  const char* mount;
  const char* limit;
  /// In memory.stat. Cached files do not count, since they give way.
  const char* used;
};
constexpr GroupFiles kGroupVersions[] = {
    {"::", "/sys/fs/cgroup", "/memory.max", "anon"},
    {":memory:", "/sys/fs/cgroup/memory", "/memory.limit_in_bytes", "total_rss"}};

/// Each group above `group` limits it too.
double within_groups(double bytes, const std::string& root, const GroupFiles& files,
                     std::string group) {
  while (true) {
    const std::string folder = fmt::format("{}{}{}", root, files.mount, group);
    if (const auto limit = number_in(folder + files.limit)) {
      bytes = std::min(bytes, *limit - number_in(folder + "/memory.stat", files.used).value_or(0));
    }
    const std::size_t slash = group.rfind('/');
    if (slash == std::string::npos) return std::max(bytes, 0.0);
    group.resize(slash);
  }
}

}  // namespace

std::optional<double> available_system_bytes(const std::string& root) {
  const std::string totals = root + "/proc/meminfo";
  const std::optional<double> kibibytes = number_in(totals, "MemAvailable:");
  if (!kibibytes) return std::nullopt;
  double bytes = 1024 * (*kibibytes + number_in(totals, "SwapFree:").value_or(0));
  std::ifstream groups(root + "/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    line.erase(0, line.find(':'));
    for (const GroupFiles& files : kGroupVersions) {
      if (!line.starts_with(files.controller)) continue;
      bytes = within_groups(bytes, root, files, line.substr(files.controller.size()));
    }
  }
  return bytes;
}

void require_system_memory(double bytes, std::string_view what) {
  if (bytes < kSmallBytes) return;
  const double available = available_system_bytes().value_or(bytes);
  if (bytes <= available) return;
  throw UnavailableError(fmt::format("not enough host memory for {}: {} needed, {} available", what,
                                     format_bytes(bytes), format_bytes(available)));
}

}  // namespace kw
