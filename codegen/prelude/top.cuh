// The K largest terms of a row, without sorting it. A team of Threads keeps a list of up to
// Capacity candidates in shared memory, and a floor that at least K terms reach. Only a term that
// beats the floor joins the list. When that is full it is cut to its K best, which raises the
// floor. The order in which candidates join may differ between runs, but no two are equal, so the
// result does not. A block has Teams teams, and all its threads make each call.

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

//@ kw_top_start
// Empties the list, and takes a first floor from the threads' largest terms: each warp sorts its
// Lanes of them and picks the one that leaves it its share of K.
template <int K, int Capacity, int Threads, int Teams, int Width, int Lanes, class Entry, class T,
          int N, class Valid>
__device__ __forceinline__ void kw_top_start(Entry& floor, Entry* list, int& count, int member,
                                             const T (&terms)[N], const Valid& valid) {
  constexpr int warps = Threads / Lanes;
  constexpr int share = (K + warps - 1) / warps;
  if (member == 0) count = 0;
  if constexpr (share <= Lanes) {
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
  if constexpr (share <= Lanes && warps > 1) {
#pragma unroll
    for (int warp = 0; warp < warps; ++warp) {
      const auto key = list[Capacity + warp].key;
      floor.key = key < floor.key ? key : floor.key;
    }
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
    if (kw_top_sort<K, Capacity, Threads, Teams>(list, count, member) == K) floor = list[K - 1];
  }
}
