#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "harness/results/stage_result.h"

// The plain data that passes from measuring, in the worker, to judging.
namespace kw::health {

enum class Check : std::uint8_t {
  read,
  write,
  copy,
  add,
  host_to_device,
  device_to_host,
  both_ways,
  all_to_all,
};

inline constexpr std::array<std::string_view, 8> kCheckNames = {
    "read", "write", "copy", "add", "host_to_device", "device_to_host", "both_ways", "all_to_all"};

inline std::string name_of(Check check) {
  return std::string(kCheckNames[static_cast<std::size_t>(check)]);
}
inline bool tests_memory(Check check) { return check <= Check::add; }
inline bool tests_pcie(Check check) { return !tests_memory(check) && check != Check::all_to_all; }

/// Throws InputError for an unknown name.
Check parse_check(std::string_view name);

enum class NonTemporal : std::uint8_t { none, loads, stores, both };

inline constexpr std::array<std::string_view, 4> kNonTemporalNames = {"none", "loads", "stores",
                                                                      "both"};

inline std::string name_of(NonTemporal mode) {
  return std::string(kNonTemporalNames[static_cast<std::size_t>(mode)]);
}

/// How a memory test runs.
struct MemorySetup {
  /// Both are zero where several are to be tried.
  int block = 0;
  int unroll = 0;
  NonTemporal non_temporal = NonTemporal::none;
  /// Of each buffer.
  std::int64_t buffer_bytes = std::int64_t{1} << 30;

  bool operator==(const MemorySetup&) const = default;
};

struct Gpu {
  /// Such as "cuda:1" or "emulator:1".
  std::string id;
  int ordinal = 0;
  std::string name;
  std::string model;
  std::string target;
  int sm_count = 0;
  /// In GB/s; zero if it is not known.
  double memory_peak = 0;

  std::string_view kind() const { return std::string_view(id).substr(0, id.find(':')); }
  bool is_emulated() const { return kind() == "emulator"; }
};

struct Measurement {
  /// Positions in the list of GPUs.
  std::size_t gpu = 0;
  std::optional<std::size_t> peer = {};
  /// Of traffic. Zero if nothing was timed.
  double gb_per_s = 0;
  /// As it ran. Of a copy, only the size.
  MemorySetup setup = {};
  /// The GPU's link to the host, or the slower one of a pair's; empty and zero if it is not known.
  std::string link = {};
  double link_peak = 0;
  /// Why the figure is missing or does not count.
  std::optional<Finding> problem = {};
  std::vector<std::string> notes = {};
};

/// For a check or a pair that this node does not have.
inline constexpr std::string_view kNotApplicable = "not_applicable";
inline constexpr std::string_view kNoPeerAccess = "no_peer_access";

KW_JSON_FIELDS(MemorySetup, block, unroll, non_temporal, buffer_bytes)
KW_JSON_FIELDS(Gpu, id, ordinal, name, model, target, sm_count, memory_peak)
KW_JSON_FIELDS(Measurement, gpu, peer, gb_per_s, setup, link, link_peak, problem, notes)

/// As it stands in results and in files of limits.
Json setup_json(const MemorySetup& setup);

}  // namespace kw::health
