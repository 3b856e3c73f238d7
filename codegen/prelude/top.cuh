// The K largest terms of a row, without sorting it. A team of Threads keeps a list of up to
// Capacity candidates in shared memory, and a floor that at least K terms reach. Only a term that
// beats the floor joins the list. When that is full it is cut to its K best, which raises the
// floor. The order in which candidates join may differ between runs, but no two are equal, so the
// result does not. A block has Teams teams, and all its threads make each call.
//
// A short row needs no floor: it goes through a bitonic network in its team's registers.

//@ kw_top
template <int Bytes>
struct kw_key {
  using type = unsigned;
  using index = int;
};
template <>
struct kw_key<8> {
  using type = unsigned long long;
  using index = long long;
};
// Keys are ordered as their terms are, with the zeros equal and NaN the largest.
template <class T, class>
struct __attribute__((aligned(2 * sizeof(T)))) kw_top {
  using Key = typename kw_key<sizeof(T)>::type;
  static constexpr bool is_float = (T)0.5 != 0;
  static constexpr Key sign = (T)-1 < (T)1 ? (Key)1 << (8 * sizeof(T) - 1) : 0;
  Key key;
  // As wide as the key, so that a copy reads no padding.
  typename kw_key<sizeof(T)>::index index;
  __device__ static Key key_of(T term) {
    const Key bits = kw_bitcast<Key>(term);
    if (!is_float) return bits ^ sign;
    return term != term ? ~(Key)0 : bits > sign ? ~bits : bits | sign;
  }
  __device__ T value() const { return kw_bitcast<T>(is_float && key < sign ? ~key : key ^ sign); }
  __device__ bool beats(kw_top other) const {
    if constexpr (sizeof(T) == 4) {
      return ((unsigned long long)key << 32 | (unsigned)other.index) >
             ((unsigned long long)other.key << 32 | (unsigned)index);
    } else {
      return key > other.key || (key == other.key && index < other.index);
    }
  }
};

//@ kw_top_bisect
// A key that at least K of the block's keys reach, or else 0. It is found a bit at a time, until no
// more than Most do.
template <int K, int Most, class Key, int N>
__device__ __forceinline__ Key kw_top_bisect(const Key (&keys)[N]) {
  Key least = 0;
#pragma unroll 1
  for (Key bit = (Key)1 << (8 * sizeof(Key) - 1); bit != 0; bit >>= 1) {
    int reaching = 0;
#pragma unroll
    for (int i = 0; i < N; ++i) reaching += __syncthreads_count(keys[i] >= (least | bit));
    if (reaching < K) continue;
    least |= bit;
    if (reaching <= Most) break;
  }
  return least;
}

//@ kw_top_start
// Empties the list, and takes a first floor from the threads' largest terms: each warp sorts its
// Lanes of them and picks the one that leaves it its share of K. A larger K takes several terms
// from each thread, and a bisection.
template <int K, int Capacity, int Threads, int Teams, int Width, int Lanes, class Entry, class T,
          int N, class Valid>
__device__ __forceinline__ void kw_top_start(Entry& floor, Entry* list, int& count, int member,
                                             const T (&terms)[N], const Valid& valid) {
  constexpr int warps = Threads / Lanes;
  constexpr int share = (K + warps - 1) / warps;
  constexpr bool bisects = Teams == 1 && 4 * share > Lanes && K > 64;
  if (member == 0) count = 0;
  if constexpr (bisects) {
    constexpr int wanted = (3 * K + Threads - 1) / Threads;
    typename Entry::Key largest[wanted < N ? wanted : N] = {};
#pragma unroll
    for (int i = 0; i < N; ++i) {
      const auto key = Entry::key_of(terms[i]);
      if (valid[i / Width] && key > largest[i % wanted]) largest[i % wanted] = key;
    }
    floor.key = kw_top_bisect<K, K + K / 8>(largest);
  } else if constexpr (share <= Lanes) {
    const T largest = kw_fold<Width, 0, N>(terms, valid, kw_max<T>{terms[0]}).value;
    auto key = valid[0] ? Entry::key_of(largest) : 0;
    // With fast math a maximum of zero may stand for a negative subnormal.
    if (Entry::is_float && key == Entry::sign) key -= 1 << 23;
    const int lane = member & (Lanes - 1);
#pragma unroll
    for (int size = 2; size <= Lanes; size *= 2) {
#pragma unroll
      for (int bit = size / 2; bit > 0; bit /= 2) {
        const auto other = kw_shuffle(key, bit == size / 2 ? size - 1 : bit);
        key = (other > key) == ((lane & bit) == 0) ? other : key;
      }
    }
    floor.key = kw_shuffle(key, lane ^ (share - 1));
    if (warps > 1 && lane == 0) list[Capacity + member / Lanes].key = floor.key;
  }
  __syncthreads();
  if constexpr (!bisects && share <= Lanes && warps > 1) {
#pragma unroll
    for (int warp = 0; warp < warps; ++warp) {
      const auto key = list[Capacity + warp].key;
      floor.key = key < floor.key ? key : floor.key;
    }
  }
}

//@ kw_top_thin
// Where it can, drops the candidates below a new floor that leaves from K to Most of them, which
// costs far less than sorting. Returns whether so few are left; equal keys may keep more.
template <int K, int Most, int Capacity, int Threads, int Teams, class Entry>
__device__ __forceinline__ bool kw_top_thin(Entry& floor, Entry* list, int& count, int member) {
  constexpr int each = (Capacity + Threads - 1) / Threads;
  if constexpr (Teams == 1 && each <= 8 && Most < Capacity) {
    const int length = count < Capacity ? count : Capacity;
    if (length <= Most) return true;
    Entry own[each];
    typename Entry::Key keys[each];
#pragma unroll
    for (int i = 0; i < each; ++i) {
      own[i] = i * Threads + member < length ? list[i * Threads + member] : Entry{};
      keys[i] = own[i].key;
    }
    const auto least = kw_top_bisect<K, Most>(keys);
    if (least == 0) return false;
    if (member == 0) count = 0;
    __syncthreads();
#pragma unroll
    for (int i = 0; i < each; ++i) {
      if (keys[i] >= least) list[atomicAdd(&count, 1)] = own[i];
    }
    __syncthreads();
    if (least > floor.key) floor = {least, 0x7fffffff};
    return !__syncthreads_or(count > Most);
  } else {
    return false;
  }
}

//@ kw_top_sort
// Leaves the K best candidates at the front, in order, and returns their number. Few are ranked by
// counting, and more by a bitonic network.
template <int K, int Capacity, int Threads, int Teams, class Entry>
__device__ __forceinline__ int kw_top_sort(Entry* list, int& count, int member) {
  constexpr int most_counted = 128;
  const int length = count < Capacity ? count : Capacity;
  const int kept = length < K ? length : K;
  if (Capacity <= most_counted || (Teams == 1 && length <= most_counted)) {
#pragma unroll 1
    for (int i = member; i < length; i += Threads) {
      const Entry own = list[i];
      int rank = 0;
#pragma unroll 4
      for (int other = 0; other < length; ++other) rank += list[other].beats(own);
      if (rank < K) list[Capacity + rank] = own;
    }
    __syncthreads();
#pragma unroll 1
    for (int i = member; i < kept; i += Threads) list[i] = list[Capacity + i];
  } else {
    int padded = Teams == 1 ? 2 * most_counted : Capacity;
    while (padded < length) padded *= 2;
    for (int i = length + member; i < padded; i += Threads) list[i] = Entry{0, 0x7fffffff};
#pragma unroll 1
    for (int size = 2; size <= padded; size *= 2) {
#pragma unroll 1
      for (int bit = size / 2; bit > 0; bit /= 2) {
        __syncthreads();
#pragma unroll 1
        for (int pair = member; pair < padded / 2; pair += Threads) {
          const int first = 2 * pair - (pair & (bit - 1));
          const int second = first ^ (bit == size / 2 ? size - 1 : bit);
          const Entry a = list[first], b = list[second];
          if (b.beats(a)) list[first] = b, list[second] = a;
        }
      }
    }
  }
  if (member == 0) count = kept;
  __syncthreads();
  return kept;
}

//@ kw_top_offer
// Slot `s` of the terms starts at column `first + s * step`.
template <int K, int Capacity, int Threads, int Teams, int Width, class Entry, class T, int N,
          class Valid>
__device__ __forceinline__ void kw_top_offer(Entry& floor, Entry* list, int& count, int member,
                                             const T (&terms)[N], const Valid& valid, int first,
                                             int step) {
  using Bits = typename kw_key<(N > 32 ? 8 : 4)>::type;
  Bits waiting = ~(Bits)0;
  while (true) {
    const T least = floor.value();
    Bits reach = 0;
#pragma unroll
    for (int i = 0; i < N; ++i) {
      if (valid[i / Width] && !(terms[i] < least)) reach |= (Bits)1 << i;
    }
    for (waiting &= reach; waiting != 0; waiting &= waiting - 1) {
      const int at = (N > 32 ? __ffsll((long long)waiting) : __ffs((int)waiting)) - 1;
      T term = terms[0];
#pragma unroll
      for (int i = 1; i < N; ++i) term = at == i ? terms[i] : term;
      const Entry entry{Entry::key_of(term), first + at / Width * step + at % Width};
      if (!entry.beats(floor)) continue;
      const int place = atomicAdd(&count, 1);
      if (place >= Capacity) break;
      list[place] = entry;
    }
    if (!__syncthreads_or(waiting != 0)) return;
    constexpr int roomy = K + K / 4 < 64 ? 64 : K + K / 4;
    if (Capacity > 128 &&
        kw_top_thin<K, roomy, Capacity, Threads, Teams>(floor, list, count, member))
      continue;
    if (kw_top_sort<K, Capacity, Threads, Teams>(list, count, member) == K) floor = list[K - 1];
  }
}

//@ kw_ceil_pow2
__device__ constexpr int kw_ceil_pow2(int n) { return n <= 1 ? 1 : 2 * kw_ceil_pow2((n + 1) / 2); }

//@ kw_top_finish
template <int K, int Capacity, int Threads, int Teams, class Entry>
__device__ __forceinline__ void kw_top_finish(Entry floor, Entry* list, int& count, int member) {
  constexpr int most = K <= 128 ? 128 : kw_ceil_pow2(K);
  kw_top_thin<K, most, Capacity, Threads, Teams>(floor, list, count, member);
  kw_top_sort<K, Capacity, Threads, Teams>(list, count, member);
}

//@ kw_top_merge
// The steps of a bitonic network from Bit down, on Count entries. The first pairs those whose
// numbers differ in Partner.
template <int Count, int Bit, int Partner = Bit, class Entry>
__device__ __forceinline__ void kw_top_merge(Entry* own) {
  if constexpr (Bit > 0) {
#pragma unroll
    for (int i = 0; i < Count; ++i) {
      if (i & Bit) continue;
      const Entry a = own[i], b = own[i ^ Partner];
      const bool swaps = b.beats(a);
      own[i] = swaps ? b : a;
      own[i ^ Partner] = swaps ? a : b;
    }
    kw_top_merge<Count, Bit / 2>(own);
  }
}

//@ kw_top_sort_runs
template <int Count, int Run, class Entry>
__device__ __forceinline__ void kw_top_sort_runs(Entry* own) {
  if constexpr (Run > 1) {
    kw_top_sort_runs<Count, Run / 2>(own);
    kw_top_merge<Count, Run / 2, Run - 1>(own);
  }
}

//@ kw_top_of_whole
// Fills the list from a row that lanes of one warp hold. Sorted runs grow until they have K
// entries. From then on two runs make one: the better of each entry and the other run's opposite
// one.
template <int K, int Threads, int Width, class Entry, class T, int N, class Valid>
__device__ __forceinline__ void kw_top_of_whole(Entry* list, int member, const T (&terms)[N],
                                                const Valid& valid, int first, int step) {
  constexpr int run = kw_ceil_pow2(K < N ? K : N);
  constexpr int lanes = kw_ceil_pow2(K) / run;
  constexpr int held = (N + run - 1) / run * run;
  Entry own[held];
#pragma unroll
  for (int i = 0; i < held; ++i) {
    own[i] = i < N && valid[i / Width]
                 ? Entry{Entry::key_of(terms[i % N]), first + i / Width * step + i % Width}
                 : Entry{0, 0x7fffffff};
  }
  kw_top_sort_runs<held, run>(own);
#pragma unroll
  for (int end = 2 * run; end <= held; end += run) {
#pragma unroll
    for (int i = 0; i < run; ++i)
      own[i] = own[end - 1 - i].beats(own[i]) ? own[end - 1 - i] : own[i];
    kw_top_merge<run, run / 2>(own);
  }
#pragma unroll
  for (int lane_bit = 1; lane_bit < Threads; lane_bit *= 2) {
    const int span = lane_bit < lanes ? lane_bit : lanes;
#pragma unroll
    for (int bit = span; bit > 0; bit /= 2) {
      const bool takes_worse = bit < lanes && (member & bit) != 0;
      Entry other[run];
#pragma unroll
      for (int i = 0; i < run; ++i) {
        other[i] = bit == span ? kw_shuffle(own[run - 1 - i], lane_bit | (span - 1))
                               : kw_shuffle(own[i], bit);
      }
#pragma unroll
      for (int i = 0; i < run; ++i)
        own[i] = other[i].beats(own[i]) != takes_worse ? other[i] : own[i];
    }
    kw_top_merge<run, run / 2>(own);
  }
#pragma unroll
  for (int i = 0; i < run; ++i) {
    if (member * run + i < K) list[member * run + i] = own[i];
  }
  __syncthreads();
}
