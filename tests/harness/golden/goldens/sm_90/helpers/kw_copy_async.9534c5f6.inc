// From global to shared memory, through no register.
template <int N, class T>
__device__ __forceinline__ void kw_copy_async(void* to, const T* from) {
  constexpr int bytes = N * sizeof(T);
  if constexpr (bytes == 16) {
    asm volatile("cp.async.cg.shared.global.L2::128B [%0], [%1], 16;" ::"r"(
                     (unsigned)__cvta_generic_to_shared(to)),
                 "l"(from)
                 : "memory");
  } else if constexpr (bytes == 4 || bytes == 8) {
    asm volatile(
        "cp.async.ca.shared.global [%0], [%1], %2;" ::"r"((unsigned)__cvta_generic_to_shared(to)),
        "l"(from), "n"(bytes)
        : "memory");
  } else {
    kw_copy<N>(to, from);
  }
}
