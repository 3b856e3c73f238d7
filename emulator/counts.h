#pragma once

#include <cstdint>
#include <map>
#include <string_view>

namespace kw {

inline constexpr std::int64_t kSectorBytes = 32;

/// What the emulator saw kernels do. A request is one access by the lanes of a warp together.
/// kCountNames says what each count is.
struct Counts {
  std::int64_t global_bytes_read = 0;
  std::int64_t global_bytes_written = 0;
  std::int64_t global_sectors_read = 0;
  std::int64_t global_sectors_written = 0;
  std::int64_t shared_bytes_read = 0;
  std::int64_t shared_bytes_written = 0;
  std::int64_t barriers = 0;
  std::int64_t cluster_barriers = 0;
  std::int64_t global_bytes_distinct = 0;
  std::int64_t global_sectors_atomic = 0;
  std::int64_t bank_conflicts = 0;
  std::int64_t warps = 0;
  std::int64_t f32_adds = 0;
  std::int64_t f32_muls = 0;
  std::int64_t f32_fmas = 0;
  std::int64_t f64_adds = 0;
  std::int64_t f64_muls = 0;
  std::int64_t f64_fmas = 0;
  /// The distinct bytes of each request that reads, by the start of their allocation.
  std::map<const void*, std::int64_t> reads_by_allocation;

  void operator+=(const Counts& other);
};

struct CountName {
  std::string_view name;
  std::int64_t Counts::* count;
  std::string_view description;
};

/// Reports list whatever is here.
inline constexpr CountName kCountNames[] = {
    {"global_bytes_read", &Counts::global_bytes_read, "bytes that threads read from global memory"},
    {"global_bytes_written", &Counts::global_bytes_written,
     "bytes that threads wrote to global memory"},
    {"global_sectors_read", &Counts::global_sectors_read,
     "32-byte sectors that each warp's read touched, summed"},
    {"global_sectors_written", &Counts::global_sectors_written,
     "32-byte sectors that each warp's write touched, summed"},
    {"shared_bytes_read", &Counts::shared_bytes_read, "bytes that threads read from shared memory"},
    {"shared_bytes_written", &Counts::shared_bytes_written,
     "bytes that threads wrote to shared memory"},
    {"barriers", &Counts::barriers, "block barriers, once for each block that passes one"},
    {"cluster_barriers", &Counts::cluster_barriers,
     "cluster barriers, once for each cluster that passes one"},
    {"global_bytes_distinct", &Counts::global_bytes_distinct,
     "distinct bytes of each warp's global read or write, summed"},
    {"global_sectors_atomic", &Counts::global_sectors_atomic,
     "the sectors of atomics, which are among both those read and those written"},
    {"bank_conflicts", &Counts::bank_conflicts,
     "extra turns of shared memory, with 32 banks of 4 bytes"},
    {"warps", &Counts::warps, "warps launched"},
    {"f32_adds", &Counts::f32_adds, "f32 additions and subtractions"},
    {"f32_muls", &Counts::f32_muls, "f32 multiplications"},
    {"f32_fmas", &Counts::f32_fmas, "f32 fused multiply-adds"},
    {"f64_adds", &Counts::f64_adds, "f64 additions and subtractions"},
    {"f64_muls", &Counts::f64_muls, "f64 multiplications"},
    {"f64_fmas", &Counts::f64_fmas, "f64 fused multiply-adds"}};

inline void Counts::operator+=(const Counts& other) {
  for (const CountName& name : kCountNames) this->*name.count += other.*name.count;
  for (const auto& [start, bytes] : other.reads_by_allocation) reads_by_allocation[start] += bytes;
}

}  // namespace kw
