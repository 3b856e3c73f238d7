#pragma once

#include <sched.h>

#include <optional>
#include <string>
#include <vector>

namespace kw {

struct PcieLink {
  double gt_per_s = 0;
  int lanes = 0;

  /// In one direction, before the packets' overhead.
  double peak_gb_per_s() const;
};

/// Such as "PCIe 32 GT/s x16".
std::string to_string(const PcieLink& link);

/// What the system tells of a device's way to host memory, which may be nothing.
struct PcieRoute {
  std::optional<PcieLink> pcie = {};
  std::optional<int> numa_node = {};
  /// The CPUs of that node.
  std::vector<int> cpus = {};
};

bool is_virtual_machine();

/// On bare metal the link is the least that any hop to the CPU is built for, so one that has
/// trained down falls short of it. A virtual machine's bridges are made up: there it is the card's
/// own link as it now runs.
PcieRoute read_pcie_route(std::string pci_address, bool is_virtual = is_virtual_machine(),
                          const std::string& pci_folder = "/sys/bus/pci/devices");

/// Keeps this thread on those of the CPUs that it may use, so that the memory that it first touches
/// is theirs. Unlike a memory policy, that needs no privilege in a container.
class CpuScope {
 public:
  explicit CpuScope(const std::vector<int>& cpus);
  CpuScope(const CpuScope&) = delete;
  CpuScope& operator=(const CpuScope&) = delete;
  ~CpuScope();

  /// False if it may use none of them.
  bool has_moved() const { return has_moved_; }

 private:
  cpu_set_t previous_{};
  bool has_moved_ = false;
};

}  // namespace kw
