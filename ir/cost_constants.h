#pragma once

namespace kw {

/// What each kind of work costs on a target, for codegen/schedule/cost.cc. Times are in
/// nanoseconds. benchmarks/fit_costs.cc fits all but the first to random graphs.
struct CostConstants {
  /// An SM's time for a warp's instruction, at its peak clock with every scheduler busy.
  double least_warp_instruction = 0;
  double launch = 0;
  /// Bytes of the datasheet's bandwidth that each of these takes.
  double read_byte = 0;
  double written_byte = 0;
  double read_run = 0;
  double written_run = 0;
  double seam = 0;
  /// More for each run in a cluster, whose blocks are not those of the neighbouring runs.
  double cluster_run = 0;
  /// An SM's time for each.
  double block = 0;
  double cluster_block = 0;
  double cluster_warp = 0;
  double warp_instruction = 0;
  double wavefront = 0;
  double request = 0;
  double line = 0;
  double loaded_sector = 0;
  double stored_sector = 0;
  double partial_sector = 0;
  /// A thread's wait for each.
  double start = 0;
  double instruction = 0;
  double load = 0;
  double shuffle = 0;
  double barrier = 0;
  double cluster_barrier = 0;
  double ticket = 0;
  double ticket_load = 0;
  /// The share of its own transfers that a block with phases waits for.
  double exposed = 0;
  /// The share of SMs that clusters of 16 leave idle.
  double cluster_loss = 0;
  /// The share of a block's life for which the device runs empty at the end.
  double tail = 0;
  /// The registers that a kernel would like, over the estimate; and the power of its shortage that
  /// slows it.
  double register_margin = 0;
  double spilling = 0;
  /// The limits combine as a norm of this order, since queues form before a unit is fully busy.
  double sharpness = 0;
};

}  // namespace kw
