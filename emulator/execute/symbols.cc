#include "emulator/execute/symbols.h"

#include <fmt/core.h>

#include <atomic>
#include <bit>
#include <cmath>
#include <cstring>
#include <vector>

#include "emulator/execute/agent_symbols.h"
#include "emulator/execute/cluster.h"
#include "emulator/execute/numeric.h"
#include "emulator/execute/system_calls.h"
#include "emulator/math_functions.h"
#include "ir/float_formats.h"

// Routines of the compiler's support library that LLVM's code calls. Only their addresses are used.
extern "C" {
void __divti3();
void __modti3();
void __udivti3();
void __umodti3();
#ifdef __x86_64__
void __extendhfsf2();
void __truncsfhf2();
void __truncdfhf2();
#endif
}

namespace kw::emulator {
namespace {

using std::uint32_t;
using std::uint64_t;

void access(Thread* thread, uint64_t address, uint64_t bytes, uint32_t mode) {
  thread->cluster->memory().check_access(*thread, address, bytes, std::bit_cast<AccessMode>(mode));
}

void cache_miss(Thread* thread, uint64_t address, uint64_t bytes, uint32_t mode,
                AccessCache* cache) {
  thread->cluster->memory().check_cached(*thread, address, bytes, std::bit_cast<AccessMode>(mode),
                                         *cache);
}

void local_overrun(Thread* thread, std::int64_t offset, uint64_t bytes, uint64_t size) {
  thread->cluster->fault(*thread, kOutOfBounds, [=] {
    return fmt::format("access of {} bytes at offset {} of a local array ({} bytes)", bytes, offset,
                       size);
  });
}

void unset_local(Thread* thread) { thread->cluster->memory().use_unset_local(*thread); }

void trap(Thread* thread) {
  thread->cluster->fault(*thread, [=] {
    if (!thread->wants_grid_barrier || thread->cluster->grid().shape.cooperative)
      return "the kernel trapped";
    return "the kernel trapped, as it does if the grid synchronises but its launch is not "
           "cooperative: add cooperative=true to the launch";
  });
}

uint32_t is_cooperative(Thread* thread) {
  thread->wants_grid_barrier = true;
  return thread->cluster->grid().shape.cooperative ? 1 : 0;
}

void wild_jump(Thread* thread) {
  thread->cluster->fault(*thread, [] { return "an indirect call or branch leads nowhere"; });
}

/// There is no time here, but a wait for some must end.
uint64_t next_tick(Thread* thread) { return thread->ticks += 1024; }

uint32_t memory_at(Thread* thread, uint64_t address) {
  return static_cast<uint32_t>(thread->cluster->memory().memory_at(*thread, address));
}

void unreachable(Thread* thread) {
  thread->cluster->fault(*thread,
                         [] { return "the kernel reached code with undefined behaviour"; });
}

void preempt(Thread* thread) { thread->cluster->preempt(*thread); }

uint32_t named_barrier(Thread* thread, uint32_t name, uint32_t threads, uint32_t waits,
                       uint32_t predicate) {
  return thread->cluster->barriers().named_barrier(*thread, name, threads, waits != 0,
                                                   predicate != 0);
}

void fence(Thread* thread, Scope scope) { thread->cluster->barriers().fence(*thread, scope); }
void acquire(Thread* thread) { thread->cluster->barriers().acquire(*thread); }
void release_inits(Thread* thread) { thread->cluster->barriers().release_inits(*thread); }
void await_last_launch(Thread* thread) { thread->cluster->barriers().await_last_launch(*thread); }
void release_next_launch(Thread* thread) { thread->cluster->barriers().release_next_launch(); }

void cluster_arrive(Thread* thread) { thread->cluster->barriers().cluster_arrive(*thread, true); }
void cluster_arrive_relaxed(Thread* thread) {
  thread->cluster->barriers().cluster_arrive(*thread, false);
}
void cluster_wait(Thread* thread) { thread->cluster->barriers().cluster_wait(*thread); }

uint64_t map_shared(Thread* thread, uint64_t address, uint32_t rank) {
  return thread->cluster->memory().map_shared(*thread, address, rank);
}

void copy_start(Thread* thread, std::byte* to, const std::byte* from, uint32_t bytes,
                uint32_t source_bytes) {
  thread->cluster->memory().start_copy(
      *thread, {to, from, bytes, source_bytes, thread->copy_groups, thread->site});
}
void copy_commit(Thread* thread) { ++thread->copy_groups; }
void copy_wait(Thread* thread, uint32_t groups_left) {
  thread->cluster->memory().finish_copies(*thread, groups_left);
}

uint64_t numeric(uint64_t op, uint64_t a, uint64_t b, uint64_t c) {
  return evaluate(std::bit_cast<NumericOp>(op), a, b, c);
}

template <class Bits>
uint64_t update_atomically(const Thread& thread, NumericOp op, void* address, uint64_t operand) {
  const std::atomic_ref<Bits> cell(*static_cast<Bits*>(address));
  Bits before = cell.load();
  if (thread.block->is_alone != 0) {
    cell.store(evaluate(op, before, operand, 0), std::memory_order_relaxed);
    return before;
  }
  while (!cell.compare_exchange_weak(before, evaluate(op, before, operand, 0))) {
  }
  return before;
}

uint64_t float_atomic(Thread* thread, uint64_t bits, void* address, uint64_t operand) {
  auto op = std::bit_cast<NumericOp>(bits);
  if (op.result == Number::f64) return update_atomically<uint64_t>(*thread, op, address, operand);
  if (op.result != Number::f32)
    return update_atomically<std::uint16_t>(*thread, op, address, operand);
  // The adder in the L2 cache has no subnormals.
  if (thread->cluster->memory().memory_at(*thread, std::bit_cast<uint64_t>(address)) ==
      Memory::global) {
    op.flags |= kFlushSubnormals;
  }
  return update_atomically<uint32_t>(*thread, op, address, operand);
}

/// A __bf16 is returned in the low bits of a float's register.
template <class From>
float truncate_to_bf16(From value) {
  return std::bit_cast<float>(uint32_t{to_bf16(value)});
}

template <class Signature>
JitSymbol symbol(const char* name, Signature* function) {
  return {name, reinterpret_cast<const void*>(function)};
}

std::vector<JitSymbol> with_agents(std::vector<JitSymbol> symbols) {
  std::ranges::move(agent_symbols(), std::back_inserter(symbols));
  return symbols;
}

#define KW_UNARY(name) \
  symbol<double(double)>(#name, ::name), symbol<float(float)>(#name "f", ::name##f),
#define KW_BINARY(name) \
  symbol<double(double, double)>(#name, ::name), symbol<float(float, float)>(#name "f", ::name##f),

}  // namespace

std::span<const JitSymbol> host_symbols() {
  static const std::vector<JitSymbol> symbols = with_agents({
      symbol("__kw_access", access), symbol("__kw_local_overrun", local_overrun),
      symbol("__kw_unset_local", unset_local), symbol("__kw_acquire", acquire),
      symbol("__kw_release_inits", release_inits), symbol("__kw_trap", trap),
      symbol("__kw_unreachable", unreachable), symbol("__kw_preempt", preempt),
      symbol("__kw_cache_miss", cache_miss), symbol("__kw_fence", fence),
      symbol("__kw_cluster_arrive", cluster_arrive), symbol("__kw_cluster_wait", cluster_wait),
      symbol("__kw_map_shared", map_shared), symbol("__kw_copy_start", copy_start),
      symbol("__kw_copy_commit", copy_commit), symbol("__kw_copy_wait", copy_wait),
      symbol("__kw_numeric", numeric), symbol("__kw_named_barrier", named_barrier),
      symbol("__kw_cluster_arrive_relaxed", cluster_arrive_relaxed),
      symbol("__kw_wild_jump", wild_jump), symbol("__kw_is_cooperative", is_cooperative),
      symbol("__kw_clock", next_tick), symbol("__kw_memory_at", memory_at),
      symbol("__kw_nth_set_bit", nth_set_bit), symbol("__kw_float_atomic", float_atomic),
      symbol("__kw_print", print), symbol("__kw_assertion_failed", assertion_failed),
      symbol("__kw_await_last_launch", await_last_launch),
      symbol("__kw_release_next_launch", release_next_launch), symbol("memcpy", ::memcpy),
      symbol("memmove", ::memmove), symbol("memset", ::memset), symbol("__divti3", __divti3),
      symbol("__modti3", __modti3), symbol("__udivti3", __udivti3), symbol("__umodti3", __umodti3),
#ifdef __x86_64__
      symbol("__extendhfsf2", __extendhfsf2), symbol("__truncsfhf2", __truncsfhf2),
      symbol("__truncdfhf2", __truncdfhf2),
#endif
      symbol("__truncsfbf2", truncate_to_bf16<float>),
      symbol("__truncdfbf2", truncate_to_bf16<double>),
      symbol<double(double, double, double)>("fma", ::fma), symbol("fmaf", ::fmaf),
      symbol<double(double, int)>("ldexp", ::ldexp), symbol("ldexpf", ::ldexpf),
      symbol<double(double, int*)>("frexp", ::frexp), symbol("frexpf", ::frexpf),
      symbol("sincos", ::sincos), symbol("sincosf", ::sincosf),
      // clang-format off
      KW_UNARY(roundeven)
      KW_UNARY_LIBM(KW_UNARY)
      KW_UNARY_INSTRUCTIONS(KW_UNARY)
      KW_BINARY_LIBM(KW_BINARY)
      KW_BINARY_INSTRUCTIONS(KW_BINARY)
      // clang-format on
  });
  return symbols;
}

}  // namespace kw::emulator
