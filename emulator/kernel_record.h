#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "emulator/headers/abi.h"

// The data that translated code shares with the executor. Every field of a record is 64 bits wide,
// so that the translator can lay one out as a plain list.
namespace kw::emulator {

/// A block's shared memory lies in a window of its own, and a cluster's windows are adjacent. A
/// 32-bit shared address is an offset from the first, so its top bits are the block's rank.
inline constexpr std::uint64_t kSharedWindowBytes = std::uint64_t{1} << kSharedWindowBits;
/// Static arrays are spread out below this offset.
inline constexpr std::uint64_t kDynamicSharedOffset = kSharedWindowBytes / 4 * 3;

inline constexpr auto kThreadRegisters = static_cast<std::size_t>(Register::block_x);

/// The depth to which a thread's trips around loops are counted.
inline constexpr std::size_t kLoopLevels = 8;
inline constexpr int kTripBits = 40;

/// A subtraction counts as an addition.
enum class FloatOp : std::uint8_t { f32_add, f32_mul, f32_fma, f64_add, f64_mul, f64_fma, count };

/// What translated code reads of its thread without a call.
struct ThreadState {
  std::array<std::uint32_t, kThreadRegisters> registers = {};
  /// Loop iterations left before other threads get a turn.
  std::int32_t fuel = 0;
  /// The hook or the head of a loop that it reached last, as an index into the kernel's sites.
  std::uint32_t site = 0;
  /// For each loop around that site, outermost first: the site of its head, then the trip.
  std::array<std::uint64_t, kLoopLevels> loops = {};
  /// Indexed by Register.
  const std::uint32_t* block_registers = nullptr;
  std::byte* block_window = nullptr;
  std::byte* cluster_window = nullptr;
  /// The local variables that live in memory. The entry sets both, if it has any.
  std::uint64_t locals = 0;
  std::uint64_t locals_bytes = 0;
  /// Those that it has done, by FloatOp.
  std::array<std::uint64_t, static_cast<std::size_t>(FloatOp::count)> float_ops = {};
};

enum class AccessKind : std::uint8_t { read, write, update };

/// The state space that an instruction names. C++ accesses name none.
enum class Space : std::uint8_t { generic, global, shared, shared_cluster };

// The traits of an access.
inline constexpr std::uint8_t kVolatile = 1;
inline constexpr std::uint8_t kAtomic = 2;
/// It reads a flag, or is an atomic whose result is used.
inline constexpr std::uint8_t kObserves = 4;
inline constexpr std::uint8_t kAcquires = 8;
inline constexpr std::uint8_t kReleases = 16;
/// Atomic only within its block or cluster.
inline constexpr std::uint8_t kNearScope = 32;

/// What is known of a memory access before it runs. It travels as 32 bits.
struct Access {
  AccessKind kind = AccessKind::read;
  Space space = Space::generic;
  std::uint8_t alignment = 1;
  std::uint8_t traits = 0;

  bool has(std::uint8_t trait) const { return (traits & trait) != 0; }
};

/// Sites are numbered in the order of the kernel's text, after inlining.
struct SiteRecord {
  /// Such as "reduce.cu:12", or empty. Sites on one line share the pointer.
  const char* source;
  std::uint64_t loop_depth;
};

struct VariableRecord {
  const char* name;
  /// For a shared array, its offset in the block's window.
  std::uint64_t address;
  std::uint64_t bytes;
  std::uint64_t writable;
};

struct KernelRecord {
  const char* name;
  void (*entry)(ThreadState* thread, void** arguments);
  /// From `__launch_bounds__`, or zero.
  std::uint64_t max_threads;
  /// An upper bound on the entry's stack frame.
  std::uint64_t frame_bytes;
  std::uint64_t parameter_count;
  const std::uint64_t* parameter_bytes;
  std::uint64_t shared_count;
  const VariableRecord* shared;
  std::uint64_t global_count;
  const VariableRecord* globals;
  const SiteRecord* sites;
  /// From `__cluster_dims__`, or zeros.
  std::array<std::uint64_t, 3> cluster;
};

/// An object exports each kernel's record under this prefix and the kernel's name.
inline constexpr std::string_view kKernelRecordPrefix = "kw.kernel.";

}  // namespace kw::emulator
