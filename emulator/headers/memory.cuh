// Loads, copies, atomics and fences.
#pragma once

#define __KW_VALUE typename __kw_same<T>::type

template <class T>
__KW_INLINE T __ldg(const T* address) {
  return *address;
}

__KW_INLINE void* memcpy(void* to, const void* from, size_t bytes) {
  return __builtin_memcpy(to, from, bytes);
}
__KW_INLINE void* memset(void* to, int byte, size_t bytes) {
  return __builtin_memset(to, byte, bytes);
}

// Its arguments are evaluated, but a kernel runs many times, and nothing is printed.
template <class... _T>
__KW_INLINE int printf(const char*, _T...) {
  return sizeof...(_T);
}

// `scope` is a statement that comes first in each function.
#define __KW_ATOMIC(name, scope, builtin)             \
  template <class T>                                  \
  __KW_INLINE T name(T* address, __KW_VALUE value) {  \
    scope;                                            \
    return builtin(address, value, __ATOMIC_RELAXED); \
  }
#define __KW_WRAPPING_ATOMIC(name, scope, next)                                       \
  __KW_INLINE unsigned name(unsigned* address, unsigned limit) {                      \
    scope;                                                                            \
    unsigned old = __atomic_load_n(address, __ATOMIC_RELAXED);                        \
    while (!__atomic_compare_exchange_n(address, &old, next, false, __ATOMIC_RELAXED, \
                                        __ATOMIC_RELAXED)) {                          \
    }                                                                                 \
    return old;                                                                       \
  }
#define __KW_ATOMICS(suffix, scope)                                                         \
  __KW_ATOMIC(atomicAdd##suffix, scope, __atomic_fetch_add)                                 \
  __KW_ATOMIC(atomicSub##suffix, scope, __atomic_fetch_sub)                                 \
  __KW_ATOMIC(atomicMin##suffix, scope, __atomic_fetch_min)                                 \
  __KW_ATOMIC(atomicMax##suffix, scope, __atomic_fetch_max)                                 \
  __KW_ATOMIC(atomicAnd##suffix, scope, __atomic_fetch_and)                                 \
  __KW_ATOMIC(atomicOr##suffix, scope, __atomic_fetch_or)                                   \
  __KW_ATOMIC(atomicXor##suffix, scope, __atomic_fetch_xor)                                 \
  __KW_WRAPPING_ATOMIC(atomicInc##suffix, scope, old >= limit ? 0 : old + 1)                \
  __KW_WRAPPING_ATOMIC(atomicDec##suffix, scope, old == 0 || old > limit ? limit : old - 1) \
  template <class T>                                                                        \
  __KW_INLINE T atomicExch##suffix(T* address, __KW_VALUE value) {                          \
    scope;                                                                                  \
    T old;                                                                                  \
    __atomic_exchange(address, &value, &old, __ATOMIC_RELAXED);                             \
    return old;                                                                             \
  }                                                                                         \
  template <class T>                                                                        \
  __KW_INLINE T atomicCAS##suffix(T* address, __KW_VALUE expected, __KW_VALUE value) {      \
    scope;                                                                                  \
    __atomic_compare_exchange(address, &expected, &value, false, __ATOMIC_RELAXED,          \
                              __ATOMIC_RELAXED);                                            \
    return expected;                                                                        \
  }
__KW_ATOMICS(, )

__KW_INLINE void __threadfence_block() { __kw_fence(__kw_thread(), __kw::Scope::block); }
__KW_INLINE void __threadfence() { __kw_fence(__kw_thread(), __kw::Scope::device); }
__KW_INLINE void __threadfence_system() { __kw_fence(__kw_thread(), __kw::Scope::system); }
