#include "harness/hardware/profile/evidence.h"

#include <algorithm>
#include <cmath>

#include "kernwright/error.h"

namespace kw {
namespace {

using Figure = std::optional<double>;

constexpr const char* kDramRead = "dram__bytes_read.sum";
constexpr const char* kDramWritten = "dram__bytes_write.sum";
constexpr const char* kL2SectorsRead = "lts__t_sectors_srcunit_tex_op_read.sum";
constexpr const char* kSectorsRead = "l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum";
constexpr const char* kSectorsWritten = "l1tex__t_sectors_pipe_lsu_mem_global_op_st.sum";
constexpr const char* kSectorsAtomic = "l1tex__t_sectors_pipe_lsu_mem_global_op_atom.sum";
constexpr const char* kSectorsReduced = "l1tex__t_sectors_pipe_lsu_mem_global_op_red.sum";
constexpr const char* kSectorUse = "smsp__sass_average_data_bytes_per_sector_mem_global.pct";
constexpr const char* kBankConflicts = "l1tex__data_bank_conflicts_pipe_lsu_mem_shared.sum";
constexpr const char* kWarpsActive = "sm__warps_active.avg.pct_of_peak_sustained_active";
constexpr const char* kIssueActive = "smsp__issue_active.avg.pct_of_peak_sustained_active";

constexpr const char* kAmdKibRead = "FETCH_SIZE";
constexpr const char* kAmdKibWritten = "WRITE_SIZE";
constexpr const char* kAmdBankConflicts = "SQ_LDS_BANK_CONFLICT";

Figure ratio(Figure amount, std::int64_t whole) {
  return amount && whole > 0 ? Figure(*amount / whole) : Figure();
}

Figure sum(Figure first, Figure second) {
  return first && second ? Figure(*first + *second) : Figure();
}

}  // namespace

std::vector<std::string> diagnostic_metrics(MetricCatalog& catalog, const DeviceInfo& device) {
  std::vector<std::string> metrics;
  switch (device.kind) {
    case DeviceKind::emulator:
      for (const CountName& count : kCountNames) metrics.emplace_back(count.name);
      return metrics;
    case DeviceKind::cuda:
      metrics = {kDramRead,       kDramWritten,   kL2SectorsRead,  kSectorsRead,
                 kSectorsWritten, kSectorsAtomic, kSectorsReduced, kSectorUse,
                 kBankConflicts,  kWarpsActive,   kIssueActive};
      break;
    case DeviceKind::hip:
      metrics = {kAmdKibRead, kAmdKibWritten, kAmdBankConflicts};
      break;
  }
  const std::vector<MetricInfo> known = catalog.list();
  std::erase_if(metrics, [&](const std::string& name) {
    return std::ranges::count(known, name.substr(0, name.find('.')), &MetricInfo::name) == 0;
  });
  if (!metrics.empty()) return metrics;
  throw UnavailableError(device.name + " has none of the metrics of a diagnosis; name some");
}

Evidence evidence_from_metrics(const ProfileRange& range, const Work& work) {
  const auto get = [&](std::string_view name, double scale = 1) {
    const auto metric = std::ranges::find(range.metrics, name, &Metric::name);
    const bool known = metric != range.metrics.end() && std::isfinite(metric->value);
    return known ? Figure(metric->value * scale) : Figure();
  };
  const auto either = [](Figure nvidia, Figure amd) { return nvidia ? nvidia : amd; };
  const Figure read = either(get(kDramRead), get(kAmdKibRead, 1024));
  Figure requested = 0;
  for (const char* sectors : {kSectorsRead, kSectorsWritten, kSectorsAtomic, kSectorsReduced}) {
    requested = sum(requested, get(sectors, kSectorBytes));
  }
  // Lanes that read one address all count its bytes.
  const Figure sector_use = get(kSectorUse, 0.01);
  return {.needed_bytes = static_cast<double>(work.bytes()),
          .dram_bytes = sum(read, either(get(kDramWritten), get(kAmdKibWritten, 1024))),
          .reads_per_input = ratio(read, work.bytes_read),
          .input_bytes = static_cast<double>(work.bytes_read),
          .l2_reads_per_input = ratio(get(kL2SectorsRead, kSectorBytes), work.bytes_read),
          .requested_bytes = requested,
          .sector_efficiency = sector_use ? Figure(std::min(*sector_use, 1.0)) : Figure(),
          .bank_conflicts = either(get(kBankConflicts), get(kAmdBankConflicts)),
          .occupancy = get(kWarpsActive, 0.01),
          .issue_share = get(kIssueActive, 0.01)};
}

Evidence evidence_from_counts(const Counts& counts, const Work& work,
                              std::span<const InputMemory> inputs) {
  // A small operand that every row reads would stay in a GPU's caches.
  constexpr std::int64_t kSmallShare = 10;
  double read = 0;
  std::int64_t needed = 0;
  for (const InputMemory& input : inputs) {
    if (input.needed_bytes * kSmallShare < work.bytes()) continue;
    needed += input.needed_bytes;
    const auto reads = counts.reads_by_allocation.find(input.start);
    if (reads != counts.reads_by_allocation.end()) read += reads->second;
  }
  const std::int64_t requested =
      (counts.global_sectors_read + counts.global_sectors_written) * kSectorBytes;
  return {.needed_bytes = static_cast<double>(work.bytes()),
          .reads_per_input = ratio(read, needed),
          .input_bytes = static_cast<double>(needed),
          .requested_bytes = requested,
          .sector_efficiency = ratio(counts.global_bytes_distinct, requested),
          .bank_conflicts = counts.bank_conflicts};
}

}  // namespace kw
