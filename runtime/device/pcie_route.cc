#include "runtime/device/pcie_route.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <string_view>

#include "kernwright/error.h"
#include "support/files.h"

namespace kw {
namespace {

std::string text_or_nothing(const std::string& path) {
  try {
    return read_file(path);
  } catch (const InputError&) {
    return {};
  }
}

/// The number that the text starts with, or else -1.
template <class T>
T leading_number(std::string_view text) {
  T number = -1;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number;
}

/// `which` is "max" or "current".
std::optional<PcieLink> read_link(const std::string& folder, std::string_view which) {
  constexpr int kMostLanes = 32;
  const auto text = [&](std::string_view what) {
    return text_or_nothing(fmt::format("{}/{}_link_{}", folder, which, what));
  };
  const PcieLink link{leading_number<double>(text("speed")), leading_number<int>(text("width"))};
  if (link.gt_per_s <= 0 || link.lanes <= 0 || link.lanes > kMostLanes) return std::nullopt;
  return link;
}

std::optional<PcieLink> narrowest_hop(std::string folder) {
  std::optional<PcieLink> least;
  for (; const std::optional<PcieLink> hop = read_link(folder, "max"); folder += "/..") {
    least = {std::min(least.value_or(*hop).gt_per_s, hop->gt_per_s),
             std::min(least.value_or(*hop).lanes, hop->lanes)};
  }
  return least;
}

/// Reads "0-3,8".
std::vector<int> read_cpu_list(std::string_view list) {
  std::vector<int> cpus;
  while (!list.empty()) {
    const std::string_view range = list.substr(0, list.find(','));
    list.remove_prefix(std::min(range.size() + 1, list.size()));
    const int last = leading_number<int>(range.substr(range.find('-') + 1));
    for (int cpu = leading_number<int>(range); cpu >= 0 && cpu <= last && cpu < CPU_SETSIZE;
         ++cpu) {
      cpus.push_back(cpu);
    }
  }
  return cpus;
}

}  // namespace

double PcieLink::peak_gb_per_s() const {
  const double encoding = gt_per_s < 8 ? 8.0 / 10 : gt_per_s < 64 ? 128.0 / 130 : 1;
  return gt_per_s * lanes * encoding / 8;
}

std::string to_string(const PcieLink& link) {
  return fmt::format("PCIe {:g} GT/s x{}", link.gt_per_s, link.lanes);
}

bool is_virtual_machine() {
  static const bool is_virtual =
      text_or_nothing("/proc/cpuinfo").find(" hypervisor") != std::string::npos;
  return is_virtual;
}

PcieRoute read_pcie_route(std::string pci_address, bool is_virtual, const std::string& pci_folder) {
  for (char& letter : pci_address) {
    if (letter >= 'A' && letter <= 'F') letter = static_cast<char>(letter - 'A' + 'a');
  }
  const std::string folder = pci_folder + "/" + pci_address;
  PcieRoute link{.pcie = is_virtual ? read_link(folder, "current") : narrowest_hop(folder)};
  if (const int node = leading_number<int>(text_or_nothing(folder + "/numa_node")); node >= 0) {
    link.numa_node = node;
    link.cpus = read_cpu_list(text_or_nothing(folder + "/local_cpulist"));
  }
  return link;
}

CpuScope::CpuScope(const std::vector<int>& cpus) {
  if (sched_getaffinity(0, sizeof previous_, &previous_) != 0) return;
  cpu_set_t allowed{};
  for (const int cpu : cpus) {
    if (CPU_ISSET(cpu, &previous_)) CPU_SET(cpu, &allowed);
  }
  has_moved_ = CPU_COUNT(&allowed) > 0 && sched_setaffinity(0, sizeof allowed, &allowed) == 0;
}

CpuScope::~CpuScope() {
  if (has_moved_) sched_setaffinity(0, sizeof previous_, &previous_);
}

}  // namespace kw
