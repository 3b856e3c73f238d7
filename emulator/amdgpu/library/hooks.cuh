// The emulator's hooks, which the PTX rules call too. execute/symbols.cc defines them.
#pragma once

#include "emulator/abi.h"

#define KW_DEVICE __attribute__((device))
/// What a kernel's module may ask for by name.
#define KW_EXPORT extern "C" KW_DEVICE
#define KW_LOCAL static inline KW_DEVICE __attribute__((always_inline))

using namespace kw::emulator;
using u32 = unsigned;
using u64 = unsigned long long;
using f16 = _Float16;
using f32 = float;
using f64 = double;
template <class T, int kLanes>
using Vector = T __attribute__((ext_vector_type(kLanes)));

// The translator replaces these three, and needs the name of each register as a constant.
KW_EXPORT void* __kw_thread();
KW_EXPORT __attribute__((nomerge)) u32 __kw_register(Register);
KW_EXPORT __attribute__((const)) u32 __kw_wave_width();

KW_EXPORT u32 __kw_barrier(void* thread, u32 predicate);
KW_EXPORT void __kw_bare_barrier(void* thread);
KW_EXPORT __attribute__((nomerge)) u64 __kw_warp(void* thread, WarpOp, Lanes, u64 mask, u64 value,
                                                 u32 source_lane);
KW_EXPORT u32 __kw_is_cooperative(void* thread);
KW_EXPORT u32 __kw_memory_at(void* thread, u64 address);
KW_EXPORT u64 __kw_clock(void* thread);
KW_EXPORT void __kw_assertion_failed(void* thread, u64 condition);
KW_EXPORT __attribute__((const, nomerge)) u64 __kw_numeric(u64 op, u64 a, u64 b, u64 c);

template <class To, class From>
KW_LOCAL To bits_as(From value) {
  To bits{};
  __builtin_memcpy(&bits, &value, sizeof(To) < sizeof(From) ? sizeof(To) : sizeof(From));
  return bits;
}
