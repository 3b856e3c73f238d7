// Ticks at a constant rate: in nanoseconds on NVIDIA's GPUs, at 25 or 100 MHz on AMD's.
static __device__ unsigned long long kw_ticks() {
#ifdef __HIP__
  return wall_clock64();
#else
  unsigned long long ticks;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(ticks));
  return ticks;
#endif
}

// Holds its stream until the host sets `open`. It gives up in case the host is waiting for it.
extern "C" __global__ void kw_gate(const volatile unsigned long long* open,
                                   volatile unsigned long long* gave_up,
                                   unsigned long long patience) {
  const unsigned long long start = kw_ticks();
  while (*open == 0) {
    if (kw_ticks() - start > patience) {
      *gave_up = 1;
      return;
    }
  }
}

// Counts cycles over at least `least` ticks. Some timers move in steps of a microsecond, so both
// ends are at a step.
extern "C" __global__ void kw_clock(unsigned long long* cycles, unsigned long long* ticks,
                                    unsigned long long least) {
  const unsigned long long before = kw_ticks();
  unsigned long long start = before;
  while (start == before) start = kw_ticks();
  unsigned long long last = clock64();
  unsigned long long counted = 0;
  unsigned long long now;
  do {
    now = kw_ticks();
    const unsigned long long cycle = clock64();
    // Some AMD GPUs count in 20 bits.
    counted += (cycle - last) & 0xfffff;
    last = cycle;
  } while (now - start < least);
  *cycles = counted;
  *ticks = now - start;
}
