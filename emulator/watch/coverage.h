#pragma once

#include <cstdint>
#include <set>
#include <span>
#include <vector>

#include "emulator/kernel_record.h"
#include "runtime/device/run_checker.h"

namespace kw::emulator {

/// Gathers the probes of many launches. The kernels must outlive it.
class Coverage {
 public:
  void add(const KernelRecord& kernel, std::uint32_t block_width,
           std::span<const std::uint8_t> probes);
  SourceCoverage summary() const;

 private:
  struct ModuleProbes {
    std::span<const MarkRecord> marks;
    std::vector<std::uint8_t> probes;
  };

  std::vector<ModuleProbes> modules_;
  std::set<std::uint64_t> block_widths_;
};

}  // namespace kw::emulator
