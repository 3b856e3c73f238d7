#pragma once

#include "codegen/schedule/work.h"

namespace kw {

/// What each kind of work costs. benchmarks/fit_costs.cc fits them to random graphs on an H100, and
/// other targets differ only by their rows. Times are in nanoseconds.
struct CostConstants {
  double launch = 508;
  double overlapped_launch = 395;
  /// Bytes of the datasheet's bandwidth that each of these takes.
  double read_byte = 1.04;
  double written_byte = 0.89;
  double read_run = 10.6;
  double written_run = 7.7;
  double seam = 190;
  /// An SM's time for each.
  double block = 70;
  double warp_instruction = 0.158;
  double wavefront = 0.69;
  double request = 0.73;
  double line = 0.154;
  double loaded_sector = 0.4;
  double stored_sector = 0.26;
  double partial_sector = 0.8;
  /// A thread's wait for each.
  double start = 400;
  double instruction = 1.23;
  double load = 236;
  double shuffle = 8;
  double barrier = 15;
  double cluster_barrier = 1010;
  double ticket = 1610;
  double ticket_load = 83;
  /// The share of its own transfers that a block with phases waits for.
  double exposed = 0.26;
  /// The share of SMs that clusters of 16 leave idle.
  double cluster_loss = 0.27;
  /// The share of a block's life for which the device runs empty at the end.
  double tail = 0.48;
  /// The limits combine as a norm of this order, since queues form before a unit is fully busy.
  double sharpness = 3;
};

/// The time that the launch adds to a call, with a cold L2.
double predict_us(const LaunchWork& work, const Target& target,
                  const CostConstants& constants = {});

/// What no schedule can beat: the launch, and these bytes.
double least_us(double bytes, const Target& target);

}  // namespace kw
