#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "emulator/kernel_record.h"
#include "ir/target.h"

namespace llvm {
class CallInst;
class DILocation;
class Function;
class Module;
}  // namespace llvm

// The steps of translate.cc, in the order in which it takes them.
namespace kw::emulator {

class Optimizer;

struct SharedArray {
  std::string name;
  std::uint64_t offset = 0;
  std::uint64_t bytes = 0;
};

struct Site {
  std::string source;
  std::uint64_t loop_depth = 0;
};

/// What becomes a KernelRecord.
struct Kernel {
  std::string name;
  /// At first the kernel itself, then its entry.
  llvm::Function* function = nullptr;
  std::uint64_t max_threads = 0;
  /// From `__cluster_dims__`, or zeros.
  std::array<std::uint64_t, 3> cluster = {};
  std::vector<std::uint64_t> parameter_bytes;
  std::vector<SharedArray> shared;
  std::vector<Site> sites;
  /// It is the optimised form of the earlier kernel of this name.
  bool is_twin = false;
  std::uint64_t frame_bytes = 0;
  std::uint64_t cache_count = 0;
  bool has_global_signals = false;
  bool has_escaping_locals = false;
  std::uint64_t dynamic_shared_offset = kDynamicSharedOffset;
};

/// What becomes a MarkRecord.
struct Mark {
  MarkKind kind = MarkKind::line;
  std::string text;
  std::uint64_t number = 0;
  std::uint32_t probe = 0;
};

/// Those of a module.
struct Probes {
  std::uint32_t count = 0;
  std::vector<Mark> marks;
};

// retarget.cc
std::vector<Kernel> find_kernels(llvm::Module& module, const Target& target);
/// Drops all that belongs to the GPU, and every promise that a faulty kernel might break.
void strip_device_attributes(llvm::Module& module);
/// Where C++ leaves a result undefined and the host would trap or differ, does as the GPU does.
void match_device_arithmetic(llvm::Function& function);

// instrument.cc
/// Puts a call to `__kw_access` before each access to memory.
void instrument_accesses(llvm::Function& function);
/// Replaces the calls that guard a local variable with a comparison, or with nothing, so that it
/// can live in registers. Returns whether there were any.
bool resolve_local_checks(llvm::Function& function);

// local_pointers.cc
/// Turns integers that hold the address of a local variable back into pointers. Returns whether it
/// changed anything.
bool recover_local_pointers(llvm::Function& function);

// entry.cc
/// Replaces `kernel.function` with one that takes a ThreadState and a BlockState, with the kernel
/// inlined.
void make_entry(Kernel& kernel);
/// Gives the entry its thread, special registers and shared arrays.
void bind_thread(Kernel& kernel);
/// Moves the locals that are left into one range and tells the thread where it is, so that a
/// pointer whose variable is not known can reach them and not the rest of the stack.
void gather_locals(llvm::Function& entry);
/// Makes every loop use up fuel, and every `unreachable` a fault.
void guard_control_flow(llvm::Function& entry);

// probes.cc
/// Marks the user's lines and loops in a function that no other step has changed yet.
void probe_lines(llvm::Function& function, Probes& probes);
/// Marks the approximate instructions and the narrow addresses of an entry with no thread yet.
void probe_hazards(llvm::Function& entry, Probes& probes);
/// Turns the probes into stores.
void bind_probes(llvm::Function& entry);

// narrow_address.cc
/// If the access is to global memory, and a block index or a loaded index is multiplied in 32 bits
/// on the way to its address: the stride, or zero where that is not a constant.
std::optional<std::uint64_t> narrow_stride(const llvm::CallInst& check);

// block_order.cc
/// Puts the blocks in the order in which a thread can reach them.
void order_blocks(llvm::Function& entry, bool optimised);

// unset_locals.cc
/// Starts each local variable as garbage. It comes before `instrument_accesses`.
void fill_locals(llvm::Function& function);
/// Tells `__kw_unset_local` where such garbage, or that of a register, is used.
void watch_unset_locals(Kernel& kernel, Optimizer& optimizer);

// sites.cc
/// False in the headers of toolkits and of the standard library.
bool is_users(const llvm::DILocation& location);
/// Such as "reduce.cu:12, called from line 40".
std::string describe(const llvm::DILocation* location);
/// Makes the thread note each hook and loop that it reaches, and drops the debug information.
void mark_sites(Kernel& kernel);

// signals.cc
/// Sets kObserves on the loads that watch a flag, and clears it on atomics whose result is unused.
void mark_signals(llvm::Function& entry);
/// An optimiser loads three aligned values as four, even at the end of a shared array. This keeps
/// the check to the three.
void narrow_widened_loads(llvm::Function& entry);

// atomics.cc
/// Leaves atomics on floats to a hook that computes as NVIDIA's GPUs do. LLVM's own loop for a
/// 16-bit float never ends on a signalling NaN. Returns whether there were any.
bool call_float_atomics(llvm::Function& entry);
/// Lets the other atomic updates do without the host's lock where BlockState::is_alone allows it.
void unlock_atomics(llvm::Function& entry);

// float_ops.cc
/// Makes each basic block add its arithmetic to `BlockState::float_ops`.
void count_float_ops(llvm::Function& entry);

// access_caches.cc
/// Of a call that checks an access. Empty if the optimiser has merged calls that differ in it.
std::optional<AccessMode> mode_of(const llvm::CallInst& check);
bool has_global_signals(llvm::Function& entry);
/// Puts a step before each write and each access to shared memory, for lanes in lockstep.
void add_steps(llvm::Function& entry);
/// Lets plain accesses skip their call where an AccessCache allows it.
void cache_accesses(Kernel& kernel);

// stops.cc
/// Replaces `kernel.function` with a KernelEntry, in which barriers and warp operations are stops.
void make_stops(Kernel& kernel);

// records.cc
void emit_records(llvm::Module& module, const std::vector<Kernel>& kernels, const Probes& probes);

}  // namespace kw::emulator
