// The cost model. A launch is limited by memory, by three units of its busiest SM (instruction
// issue, load/store, the way to L2), by the rate at which blocks start, or by latency: the life of
// a block, times the waves of them. Its time is a soft maximum of those.

#include "codegen/schedule/cost.h"

#include <algorithm>
#include <cmath>

#include "ir/cost_constants.h"
#include "support/arithmetic.h"

namespace kw {

double predict_us(const LaunchWork& work, const Target& target) {
  const CostConstants& c = *target.costs;
  constexpr int kMostRegisters = 255;
  const double sms = target.sm_count * (1 - c.cluster_loss * (work.cluster_blocks - 1) / 15);
  const double per_sm = std::ceil(static_cast<double>(work.blocks) / sms);
  const auto warps = static_cast<double>(ceil_div(work.block_threads, target.warp_width));
  const double room = std::min(target.registers_per_sm / work.block_threads, kMostRegisters);
  const double spilling =
      std::pow(std::max(work.registers * c.register_margin / room, 1.0), c.spilling);
  const bool in_cluster = work.cluster_blocks > 1;

  // For each block.
  const double issue = c.warp_instruction * warps * work.instructions;
  const double load_store =
      c.wavefront * work.wavefronts + c.request * work.requests + c.line * work.lines;
  const double l2 = c.loaded_sector * work.loaded_sectors + c.stored_sector * work.stored_sectors +
                    c.partial_sector * work.partial_sectors;
  const double memory =
      (c.read_byte * work.read_bytes + c.written_byte * work.written_bytes +
       c.read_run * work.read_runs + c.written_run * work.written_runs + c.seam * work.seams +
       (in_cluster ? c.cluster_run * (work.read_runs + work.written_runs) : 0)) /
      target.memory_bandwidth / per_sm;
  const double starting = c.block + (in_cluster ? c.cluster_block + c.cluster_warp * warps : 0);
  const double life = c.start + c.instruction * work.instructions + c.load * work.load_waits +
                      c.shuffle * work.shuffles + c.barrier * work.barriers +
                      c.cluster_barrier * work.cluster_barriers + c.ticket * work.tickets;
  const double exposed = work.has_phases ? c.exposed * (load_store + l2 + memory) : 0;
  const double waves = per_sm / work.resident_blocks(target);
  const double latency = (life + exposed) * (std::max(waves, 1.0) + std::ceil(waves)) / 2 / per_sm;

  double sum = 0;
  for (const double limit : {memory, issue, load_store, l2, starting, latency})
    sum += std::pow(limit, c.sharpness);
  const double ends = c.launch + c.tail * life + c.ticket_load * work.ticket_loads;
  return (ends + spilling * per_sm * std::pow(sum, 1 / c.sharpness)) / 1e3;
}

double least_us(double bytes, const Target& target) {
  const CostConstants& c = *target.costs;
  return (c.launch + c.start + c.load + c.read_byte * bytes / target.memory_bandwidth) / 1e3;
}

}  // namespace kw
