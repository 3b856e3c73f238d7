#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace kw {

/// The largest cluster that every GPU with clusters can run.
inline constexpr int kPortableClusterBlocks = 8;

enum class Dialect : std::uint8_t { cuda, hip };

struct CostConstants;
extern const CostConstants kH100Costs;

/// What code generation knows about a GPU model. AMD's compute units count as SMs.
struct Target {
  /// The model, such as "h100".
  std::string name;
  /// As its compiler spells it, such as "sm_90" or "gfx942".
  std::string arch;
  Dialect dialect = Dialect::cuda;
  int warp_width = 32;
  int sm_count = 0;
  int threads_per_sm = 0;
  int blocks_per_sm = 0;
  int max_block_threads = 1024;
  /// 32-bit registers.
  int registers_per_sm = 0;
  int shared_bytes_per_sm = 0;
  /// The most that one block can have, with opt-in.
  int shared_bytes_per_block = 0;
  /// 1 where there are no thread-block clusters.
  int max_cluster_blocks = 1;
  std::int64_t l2_bytes = 0;
  /// The datasheet's peak, in GB/s. 0 if it is not known.
  int memory_bandwidth = 0;
  /// AMD's Infinity Cache, between L2 and memory.
  std::int64_t l3_bytes = 0;
  /// Only the H100's have been fitted.
  const CostConstants* costs = &kH100Costs;

  /// Warps that the whole device holds at once.
  std::int64_t resident_warps() const {
    return std::int64_t{sm_count} * threads_per_sm / warp_width;
  }
  /// 90 for sm_90; 0 for a HIP target.
  int compute_capability() const;

  bool operator==(const Target&) const = default;
};

std::span<const Target> known_targets();

/// By model or architecture. An architecture names its first row. Throws InputError if unknown.
const Target& find_target(std::string_view name);

}  // namespace kw
