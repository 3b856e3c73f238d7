// Barriers of blocks and grids, atomics, and what a kernel asks of the system.
#pragma once

#include "emulator/amdgpu/library/hooks.cuh"

KW_EXPORT void amdgcn_s_barrier() { __kw_bare_barrier(__kw_thread()); }
KW_EXPORT void amdgcn_s_sleep(int) {}
KW_EXPORT void amdgcn_s_setprio(short) {}
KW_EXPORT void amdgcn_sched_barrier(int) {}
KW_EXPORT void amdgcn_sched_group_barrier(int, int, int) {}

/// HIP 5's form of a fence. The scopes are OpenCL's.
KW_EXPORT void __atomic_work_item_fence(u32, int, int scope) {
  if (scope == __OPENCL_MEMORY_SCOPE_WORK_GROUP) {
    __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "workgroup");
  } else if (scope == __OPENCL_MEMORY_SCOPE_DEVICE ||
             scope == __OPENCL_MEMORY_SCOPE_ALL_SVM_DEVICES) {
    __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "agent");
  }
}

/// The sum over the bits of `place(count, bit)`, where `count` threads have that bit set. A barrier
/// counts one bit, and HIP's own callers pass no more.
template <class Place>
KW_LOCAL u32 reduce_block(u32 value, Place place) {
  const int bits = __kw_barrier(__kw_thread(), value > 1) != 0 ? 32 : 1;
  u32 result = 0;
  for (int bit = 0; bit < bits; ++bit) result += place(value >> bit & 1) << bit;
  return result;
}
KW_EXPORT u32 __ockl_wgred_add_i32(u32 value) {
  return reduce_block(value, [](u32 bit) { return __kw_barrier(__kw_thread(), bit); });
}
KW_EXPORT u32 __ockl_wgred_or_i32(u32 value) {
  return reduce_block(value, [](u32 bit) -> u32 { return __kw_barrier(__kw_thread(), bit) != 0; });
}
KW_EXPORT u32 __ockl_wgred_and_i32(u32 value) {
  return reduce_block(value, [](u32 bit) -> u32 { return __kw_barrier(__kw_thread(), !bit) == 0; });
}

KW_DEVICE u32 grid_arrivals;
KW_DEVICE u32 grid_phase;

KW_EXPORT int __ockl_grid_is_valid() { return __kw_is_cooperative(__kw_thread()); }

/// One thread of each block arrives, and waits until the last of them starts the next phase.
KW_EXPORT void __ockl_grid_sync() {
  if (__ockl_grid_is_valid() == 0) __builtin_trap();
  __kw_barrier(__kw_thread(), 0);
  if ((__kw_register(Register::thread_x) | __kw_register(Register::thread_y) |
       __kw_register(Register::thread_z)) == 0) {
    const u32 last = __kw_register(Register::grid_dim_x) * __kw_register(Register::grid_dim_y) *
                         __kw_register(Register::grid_dim_z) -
                     1;
    const u32 phase = __atomic_load_n(&grid_phase, __ATOMIC_RELAXED);
    __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "agent");
    if (__builtin_amdgcn_atomic_inc32(&grid_arrivals, last, __ATOMIC_RELAXED, "agent") == last) {
      __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "agent");
      __atomic_fetch_add(&grid_phase, 1, __ATOMIC_RELAXED);
    }
    while (__atomic_load_n(&grid_phase, __ATOMIC_ACQUIRE) == phase) {
    }
  }
  __kw_barrier(__kw_thread(), 0);
}

KW_LOCAL Memory memory_at(void* address) {
  return static_cast<Memory>(__kw_memory_at(__kw_thread(), reinterpret_cast<u64>(address)));
}
KW_EXPORT bool amdgcn_is_shared(void* address) { return memory_at(address) == Memory::shared; }
KW_EXPORT bool amdgcn_is_private(void* address) { return memory_at(address) == Memory::local; }

#define KW_FLOAT_ATOMIC(name, T, space, builtin)                                \
  KW_EXPORT T name(__attribute__((address_space(space))) T* address, T value) { \
    return builtin((T*)address, value, __ATOMIC_RELAXED);                       \
  }
KW_FLOAT_ATOMIC(amdgcn_global_atomic_fadd_f32_p1_f32, f32, 1, __atomic_fetch_add)
KW_FLOAT_ATOMIC(amdgcn_global_atomic_fadd_f64_p1_f64, f64, 1, __atomic_fetch_add)
KW_FLOAT_ATOMIC(amdgcn_flat_atomic_fadd_f32_p0_f32, f32, 0, __atomic_fetch_add)
KW_FLOAT_ATOMIC(amdgcn_flat_atomic_fadd_f64_p0_f64, f64, 0, __atomic_fetch_add)
KW_FLOAT_ATOMIC(amdgcn_flat_atomic_fmin_f64_p0_f64, f64, 0, __atomic_fetch_min)
KW_FLOAT_ATOMIC(amdgcn_flat_atomic_fmax_f64_p0_f64, f64, 0, __atomic_fetch_max)
KW_EXPORT void __ockl_atomic_add_noret_f32(f32* address, f32 value) {
  __atomic_fetch_add(address, value, __ATOMIC_RELAXED);
}
KW_EXPORT Vector<f16, 2> amdgcn_flat_atomic_fadd_v2f16_p0_v2f16(u32* address,
                                                                Vector<f16, 2> value) {
  u32 old = __atomic_load_n(address, __ATOMIC_RELAXED);
  while (!__atomic_compare_exchange_n(address, &old,
                                      bits_as<u32>(bits_as<Vector<f16, 2>>(old) + value), false,
                                      __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
  }
  return bits_as<Vector<f16, 2>>(old);
}

KW_EXPORT u64 amdgcn_s_memtime() { return __kw_clock(__kw_thread()); }
KW_EXPORT u64 amdgcn_s_memrealtime() { return __kw_clock(__kw_thread()); }
KW_EXPORT u64 __ockl_steadyctr_u64() { return __kw_clock(__kw_thread()); }

KW_EXPORT void __assert_fail(const char* condition, const char*, u32, const char*) {
  __kw_assertion_failed(__kw_thread(), reinterpret_cast<u64>(condition));
}
