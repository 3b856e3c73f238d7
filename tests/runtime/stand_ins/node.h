#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tests/runtime/stand_ins/gpu.h"

namespace kw::stand_in {

/// A sound card moves data at these rates, in GB/s.
inline constexpr double kPcieSpeed = 50;
inline constexpr double kPeerLinkSpeed = 100;

struct Card {
  const char* name = "NVIDIA H100 80GB HBM3";
  std::size_t memory_bytes = Gpu::kMemoryBytes;
  std::optional<int> l2_bytes = {};
  int memory_khz = 2619000;
  double memory_speed = 3250;
  std::string traits = {};

  /// - `slow`: all that it does takes twice as long;
  /// - `corrupt`: one bit flips in whatever a test's kernel or a copy brings to it or from it to
  /// the
  ///   host;
  /// - `idle`: its kernels and copies move nothing;
  /// - `isolated`: it has no peer access;
  /// - `faults`: in the kernel of the copy test;
  /// - `hangs`: in a copy to the host.
  bool is(std::string_view trait) const { return traits.find(trait) != std::string::npos; }
};

/// Two H100s, or what KW_TEST_NODE lists, such as "h100,h200+slow+corrupt". Those cards report
/// little memory, so that the tests of `health` are small.
const std::vector<Card>& node();

/// The kernels of `health`, which take their extents from the sizes of their buffers.
std::vector<Kernel> health_kernels();
void note_allocation(const void* memory, std::size_t bytes);

void copy_to_card(void* to, const void* from, std::size_t bytes);
void copy_to_host(void* to, const void* from, std::size_t bytes);
/// From the current card.
void copy_to_peer(void* to, int peer, const void* from, std::size_t bytes);
bool can_reach(int card, int peer);

}  // namespace kw::stand_in
