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
/// Static arrays are spread out below this offset, unless the kernel has `wgmma`.
inline constexpr std::uint64_t kDynamicSharedOffset = kSharedWindowBytes / 4 * 3;

inline constexpr auto kThreadRegisters = static_cast<std::size_t>(Register::block_x);

/// The depth to which a thread's trips around loops are counted.
inline constexpr std::size_t kLoopLevels = 8;
inline constexpr int kTripBits = 40;

/// A subtraction counts as an addition.
enum class FloatOp : std::uint8_t { f32_add, f32_mul, f32_fma, f64_add, f64_mul, f64_fma, count };

/// Loop iterations in one turn of a thread.
inline constexpr std::int32_t kFuel = 4096;

/// Where translated code leaves a thread, with its live values in its frame, and takes the next.
/// A `plain_barrier` needs no BarrierRequest. A `step` comes before an access of lanes in lockstep.
enum class StopKind : std::uint8_t { plain_barrier, barrier, warp_operation, step };

/// A number from 1, times kStopKinds, plus the kind.
using Stop = std::uint32_t;
inline constexpr Stop kStopKinds = 4;
/// Of a thread that has not started, or has exited.
inline constexpr Stop kNoStop = 0;

using LaneMask = std::uint64_t;

struct WarpRequest {
  WarpOp op = WarpOp::sync;
  Lanes lanes = Lanes::named;
  std::uint32_t source_lane = 0;
  LaneMask mask = 0;
  std::uint64_t value = 0;
};

struct BarrierRequest {
  /// In place of a name, where all threads must be at one place in the code.
  static constexpr std::uint32_t kAligned = ~0U;

  std::uint32_t name = kAligned;
  std::uint32_t predicate = 0;
  /// Zero for AMD's `s_barrier`, which only waits.
  std::uint32_t fences = 1;
};

/// What translated code uses of its thread without a call. A loop around a barrier needs only the
/// first cache line.
struct ThreadState {
  Stop stop = kNoStop;
  /// The hook or the head of a loop that it reached last, as an index into the kernel's sites.
  std::uint32_t site = 0;
  /// Loop iterations left before other threads get a turn.
  std::int32_t fuel = 0;
  std::array<std::uint32_t, kThreadRegisters> registers = {};
  /// Numbers a launch's threads, with each block padded to whole warps.
  std::uint32_t id = 0;
  /// Tells its part of the trace from that of other threads.
  std::uint64_t trace_key = 0;
  std::byte* frame = nullptr;
  /// For each loop around its site, outermost first: the site of its head, then the trip.
  std::array<std::uint64_t, kLoopLevels> loops = {};
  WarpRequest request;
  /// Of that request.
  std::uint64_t result = 0;
  BarrierRequest barrier;
  /// The local variables that live in memory. The entry sets both, if it has any.
  std::uint64_t locals = 0;
  std::uint64_t locals_bytes = 0;
};

struct Region;
class Shadow;

/// Where one access of the text went last. A block has one for each.
struct AccessCache {
  /// An address needs no call if it is one of `unwatched` aligned ones from `first`.
  std::uint64_t first = 0;
  std::uint64_t unwatched = 0;
  /// The trace takes the address plus the bias, by this factor. That is zero for read-only memory.
  std::uint64_t trace_bias = 0;
  std::uint64_t trace_factor = 0;
  /// The rest is the executor's. So many addresses need only the race checker, or to give way.
  std::uint64_t watched = 0;
  const Region* region = nullptr;
  Shadow* shadow = nullptr;
  std::uint64_t region_begin = 0;
};

/// What translated code uses of its block without a call.
struct BlockState {
  /// Indexed by Register.
  std::array<std::uint32_t, static_cast<std::size_t>(Register::count)> registers = {};
  /// The true predicates at the barrier that opened last.
  std::uint32_t last_votes = 0;
  /// Nonzero if the launch has one host thread, so that its atomics need no lock.
  std::uint32_t is_alone = 0;
  /// Each byte of a local variable or a register that has not been written.
  std::uint8_t local_garbage = 0;
  void** arguments = nullptr;
  std::byte* block_window = nullptr;
  std::byte* cluster_window = nullptr;
  /// A byte for each probe, which is set when a thread passes it.
  std::uint8_t* probes = nullptr;
  AccessCache* caches = nullptr;
  /// Sums over all blocks that have run in its place. The first two are as in RunSummary.
  std::uint64_t accesses = 0;
  std::uint64_t trace = 0;
  std::array<std::uint64_t, static_cast<std::size_t>(FloatOp::count)> float_ops = {};
};

/// Runs each of a warp's threads from its stop to its next, from `first` up to `*end`, which a hook
/// may lower. Returns the `or` of those stops, with that of their complements in the upper half.
using KernelEntry = std::uint64_t (*)(BlockState* block, ThreadState* const* first,
                                      ThreadState* const* const* end);

enum class AccessKind : std::uint8_t { read, write, update };

/// The state space that an instruction names. C++ accesses name none.
enum class Space : std::uint8_t { generic, global, shared, shared_cluster };

/// BlockState::local_garbage in a first run. Unlike a NaN, it shows in a maximum as well as in a
/// sum.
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
inline constexpr Traits kInitsBarrier = 512;
/// A `step` comes before it.
inline constexpr Traits kInStep = 0x8000;
/// A compare-and-swap.
inline constexpr Traits kSwaps = 0x4000;
/// A plain load that observes only because it decides whether to try an atomic there.
inline constexpr Traits kPretests = 0x2000;
/// An access with any of these can pass a signal between threads.
inline constexpr Traits kSignals = kVolatile | kAtomic | kObserves;

/// What is known of a memory access before it runs. It travels as 32 bits.
struct AccessMode {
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
  KernelEntry entry;
  /// From `__launch_bounds__`, or zero.
  std::uint64_t max_threads;
  /// An upper bound on the entry's use of the stack.
  std::uint64_t stack_bytes;
  /// What each thread keeps while it is stopped.
  std::uint64_t frame_bytes;
  std::uint64_t cache_count;
  /// Whether it has a flag or an atomic that may be in global memory.
  std::uint64_t has_global_signals;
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
  std::uint64_t dynamic_shared_offset;
  /// Whether a run of `optimised` can find anything that this kernel's runs cannot.
  std::uint64_t optimised_shows_more;
  /// Whether a pointer of unknown origin may lead to a local variable that has not been written.
  std::uint64_t has_escaping_locals;
};

}  // namespace kw::emulator
