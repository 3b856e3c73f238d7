#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "emulator/abi.h"
#include "runtime/device/binary.h"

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
  /// A byte for each probe, which is set when a thread passes it.
  std::uint8_t* probes = nullptr;
  /// The local variables that live in memory. The entry sets both, if it has any.
  std::uint64_t locals = 0;
  std::uint64_t locals_bytes = 0;
  /// Those that it has done, by FloatOp.
  std::array<std::uint64_t, static_cast<std::size_t>(FloatOp::count)> float_ops = {};
};

enum class AccessKind : std::uint8_t { read, write, update };

/// The state space that an instruction names. C++ accesses name none.
enum class Space : std::uint8_t { generic, global, shared, shared_cluster };

/// Each byte of a local variable or a register that has not been written. Unlike a NaN, this shows
/// in a maximum as well as in a sum.
inline constexpr std::uint8_t kLocalGarbage = 0x7a;

using Traits = std::uint16_t;
inline constexpr Traits kVolatile = 1;
inline constexpr Traits kAtomic = 2;
/// It reads a flag, or is an atomic whose result is used.
inline constexpr Traits kObserves = 4;
inline constexpr Traits kAcquires = 8;
inline constexpr Traits kReleases = 16;
/// Atomic only within its block, or its cluster.
inline constexpr Traits kBlockScope = 32;
inline constexpr Traits kClusterScope = 64;
/// It may go through the read-only cache, as `ld.global.nc` does.
inline constexpr Traits kReadOnly = 128;
/// A read whose bytes go straight to other memory, some time after the check.
inline constexpr Traits kCopies = 256;
/// An access with any of these can pass a signal between threads.
inline constexpr Traits kSignals = kVolatile | kAtomic | kObserves;

/// What is known of a memory access before it runs. It travels as 32 bits.
struct Access {
  AccessKind kind : 4;
  Space space : 4;
  std::uint8_t alignment = 1;
  Traits traits = 0;

  /// Whether it has any of them.
  bool has(Traits some) const { return (traits & some) != 0; }
  Scope scope() const {
    if (has(kBlockScope)) return Scope::block;
    return has(kClusterScope) ? Scope::cluster : Scope::device;
  }
};

/// Sites are numbered in the order of the kernel's text, after inlining.
struct SiteRecord {
  /// Such as "reduce.cu:12", or empty. Sites on one line share the pointer.
  const char* source;
  std::uint64_t loop_depth;
};

enum class MarkKind : std::uint64_t {  // NOLINT(performance-enum-size): a field of a record
  /// For these three, the text is a file and the number a line.
  line,
  loop,
  second_trip,
  approximate_instruction,
  /// The number is the stride, if that is a constant.
  narrow_address,
};

/// Something in foreign source that has run if its probe is set. One thing may have several.
struct MarkRecord {
  MarkKind kind;
  const char* text;
  std::uint64_t number;
  std::uint64_t probe;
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
  /// The kernels of a module share these.
  std::uint64_t probe_count;
  std::uint64_t mark_count;
  const MarkRecord* marks;
  /// The same source as its compiler optimises it, or null.
  const KernelRecord* optimised;
};

}  // namespace kw::emulator
