// Scans, on the states of reduce.cuh that are one value.

//@ kw_scan_lanes
// Scans a chunk in place, and returns its total. The chunk is slots of Run terms from each of the
// lanes whose numbers differ only in the bits from First up to End, slot after slot.
template <int Run, int First, int End, class T, int N, class State>
__device__ __forceinline__ State kw_scan_lanes(T (&terms)[N], State identity, int thread) {
  State chunk = identity;
#pragma unroll
  for (int slot = 0; slot < N; slot += Run) {
    State total{terms[slot]};
#pragma unroll
    for (int i = slot + 1; i < slot + Run; ++i) {
      total.merge({terms[i]});
      terms[i] = total.value;
    }
    if constexpr (N == Run && First == End) return total;
    State before = chunk;
#pragma unroll
    for (int lane_bit = First; lane_bit < End; lane_bit *= 2) {
      const State other = kw_shuffle(total, lane_bit);
      if (thread & lane_bit) before.merge(other);
      total.merge(other);
    }
#pragma unroll
    for (int i = slot; i < slot + Run; ++i) {
      State result = before;
      result.merge({terms[i]});
      terms[i] = result.value;
    }
    chunk.merge(total);
  }
  return chunk;
}

//@ kw_scan_from
template <class T, int N, class State>
__device__ __forceinline__ void kw_scan_from(T (&terms)[N], State before) {
#pragma unroll
  for (int i = 0; i < N; ++i) {
    State result = before;
    result.merge({terms[i]});
    terms[i] = result.value;
  }
}

//@ kw_total_of_first
// Of Count states that lie Pitch apart.
template <int Count, int Pitch, class State>
__device__ __forceinline__ State kw_total_of_first(const State* states, int count, State total) {
#pragma unroll
  for (int i = 0; i < Count; ++i) {
    const State next = states[i * Pitch];
    if (i < count) total.merge(next);
  }
  return total;
}

//@ kw_post cuda
__device__ __forceinline__ void kw_post(unsigned long long* to, unsigned long long word) {
  asm volatile("st.relaxed.gpu.global.u64 [%0], %1;" ::"l"(to), "l"(word) : "memory");
}

//@ kw_post hip
__device__ __forceinline__ void kw_post(unsigned long long* to, unsigned long long word) {
  __hip_atomic_store(to, word, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
}

//@ kw_poll cuda
__device__ __forceinline__ unsigned long long kw_poll(unsigned long long* from) {
  unsigned long long word;
  asm volatile("ld.relaxed.gpu.global.u64 %0, [%1];" : "=l"(word) : "l"(from) : "memory");
  return word;
}

//@ kw_poll hip
__device__ __forceinline__ unsigned long long kw_poll(unsigned long long* from) {
  return __hip_atomic_load(from, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
}

//@ kw_draw_number
__device__ __forceinline__ int kw_draw_number(unsigned long long* board) {
  return atomicAdd(board, 1ull);
}

//@ kw_look_back
// A warp posts the total of its part of a row, and returns that of all the parts before it.
//
// A look-back that takes whichever prefix is ready first adds in another order on each run. Here
// the board is a tree, with a level for each digit of `part` in base Lanes: the parts before it are
// the totals to its left at each level, and the last of Lanes siblings posts their parent. So no
// part waits for a chain of others. Each word carries its own flag, and needs no fence.
template <int Lanes, class State>
__device__ __forceinline__ State kw_look_back(unsigned long long* level, State total, unsigned part,
                                              unsigned parts, int lane, State identity) {
  constexpr int words = sizeof(State) / 4;
  State before = identity;
  for (bool posts = true; posts || part > 0;
       level += parts * words, parts /= Lanes, part /= Lanes) {
    const int digit = part % Lanes;
    unsigned bits[words];
    memcpy(bits, &total, sizeof(State));
#pragma unroll
    for (int i = 0; i < words; ++i) {
      if (posts && lane == 0) kw_post(level + part * words + i, 1ull << 32 | bits[i]);
    }
    State left = identity;
    if (lane < digit) {
#pragma unroll
      for (int i = 0; i < words; ++i) {
        unsigned long long word;
        do word = kw_poll(level + (part - digit + lane) * words + i);
        while (word >> 32 == 0);
        bits[i] = word;
      }
      memcpy(&left, bits, sizeof(State));
    }
    left = kw_merge_lanes<1, Lanes>(left);
    before.merge(left);
    total.merge(left);
    posts = posts && digit == Lanes - 1;
  }
  return before;
}
