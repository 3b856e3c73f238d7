// Positions, vectors of elements, and their way between memory and registers.

//@ kw_div
// Positions are never negative, and unsigned division by a constant is the cheaper.
template <class T>
__device__ __forceinline__ T kw_div(T a, long long b) {
  return sizeof(T) == 4 ? (T)((unsigned)a / (unsigned)b) : (T)((unsigned long long)a / b);
}

//@ kw_div_by_reciprocal
// `reciprocal` is 2^62 / b, rounded up. The result is exact while a x b is below 2^62.
__device__ __forceinline__ int kw_div_by_reciprocal(unsigned a, long long reciprocal) {
  const unsigned long long low = (unsigned long long)a * (unsigned)reciprocal;
  return (int)(((unsigned long long)a * (unsigned)(reciprocal >> 32) + (low >> 32)) >> 30);
}

//@ kw_mod
template <class T>
__device__ __forceinline__ T kw_mod(T a, long long b) {
  return sizeof(T) == 4 ? (T)((unsigned)a % (unsigned)b) : (T)((unsigned long long)a % b);
}

//@ kw_at_most
template <class T>
__device__ __forceinline__ T kw_at_most(T a, T limit) {
  return a < limit ? a : limit;
}

//@ kw_is_within
template <class T>
__device__ __forceinline__ bool kw_is_within(T position, long long count) {
  if (sizeof(T) == 4 && count >> 31 == 0) return (unsigned)position < (unsigned)count;
  return (unsigned long long)position < (unsigned long long)count;
}

//@ kw_vector
template <class T, int Bytes, bool IsNarrow = sizeof(T) < 4>
struct kw_word {
  using type = T;
};
template <class T, int Bytes>
struct kw_word<T, Bytes, true> {
  using type = unsigned;
};
template <class T>
struct kw_word<T, 2, true> {
  using type = unsigned short;
};
template <class T>
struct kw_word<T, 1, true> {
  using type = unsigned char;
};

// N elements as they lie in memory. Narrow ones stay packed in words until they are used.
template <class T, int N>
struct __attribute__((aligned(N * sizeof(T) < 16 ? N * sizeof(T) : 16))) kw_vector {
  using Word = typename kw_word<T, N * sizeof(T)>::type;
  Word word[N * sizeof(T) / sizeof(Word)];
};

//@ kw_get
template <class T, int N>
__device__ __forceinline__ auto kw_get(const kw_vector<T, N>& vector, int i) {
  if constexpr (sizeof(T) >= 4) {
    return vector.word[i];
  } else {
    const int per_word = 4 / sizeof(T);
    const unsigned word = vector.word[i / per_word];
    if constexpr (__is_class(T)) {
      return T::decode(word, i % per_word);
    } else {
      return (T)(word >> 8 * sizeof(T) * (i % per_word));
    }
  }
}

//@ kw_get_bits
// The element is in the low bits.
template <class T, int N>
__device__ __forceinline__ unsigned kw_get_bits(const kw_vector<T, N>& vector, int i) {
  return vector.word[i * sizeof(T) / 4] >> i * sizeof(T) % 4 * 8;
}

//@ kw_get_byte_as_float hip
template <class T, int N>
__device__ __forceinline__ float kw_get_byte_as_float(const kw_vector<T, N>& vector, int i) {
  return kw_get(vector, i);
}

//@ kw_get_byte_as_float cuda
// One permutation makes the byte the last of a float around 2^23, where floats are 1 apart. A
// signed byte is first moved up by 128, with the three others of its word.
template <class T, int N>
__device__ __forceinline__ float kw_get_byte_as_float(const kw_vector<T, N>& vector, int i) {
  constexpr bool is_signed = (T)-1 < (T)1;
  const unsigned word = vector.word[i / 4] ^ (is_signed ? 0x80808080u : 0);
  return __uint_as_float(__byte_perm(word, 0x4b000000u, 0x7650 + i % 4)) -
         (is_signed ? 8388736.0f : 8388608.0f);
}

//@ kw_load
template <int N, class T>
__device__ __forceinline__ kw_vector<T, N> kw_load(const T* from) {
  return *reinterpret_cast<const kw_vector<T, N>*>(from);
}

//@ kw_load_shifted
// N elements from any position, out of the aligned vectors that they lie in. Words move by
// selection, since registers cannot be indexed.
template <int N, class T, class Index>
__device__ __forceinline__ kw_vector<T, N> kw_load_shifted(const T* buffer, Index position) {
  constexpr int width = N * sizeof(T) > 16 ? 16 / sizeof(T) : N;
  constexpr int step = width * sizeof(T) / 4;
  constexpr int words = N / width * step;
  const int shift = position & (width - 1);
  kw_vector<T, width> vectors[N / width + 1];
#pragma unroll
  for (int i = 0; i <= N / width; ++i) {
    const bool is_needed = i < N / width || shift != 0;
    vectors[i] = kw_load<width>(buffer + (position - shift + (is_needed ? i * width : 0)));
  }
  unsigned word[words + step];
  memcpy(word, vectors, sizeof word);
  const unsigned bytes = shift * sizeof(T);
#pragma unroll
  for (int by = step / 2; by > 0; by /= 2) {
#pragma unroll
    for (int i = 0; i < words + step / 2; ++i) {
      const unsigned own = word[i];
      const unsigned later = word[i + by];
      word[i] = bytes & 4 * by ? later : own;
    }
  }
#pragma unroll
  for (int i = 0; i < words; ++i) {
    word[i] = (unsigned)(((unsigned long long)word[i + 1] << 32 | word[i]) >> (bytes & 3) * 8);
  }
  kw_vector<T, N> vector;
  memcpy(&vector, word, sizeof vector);
  return vector;
}

//@ kw_load_once cuda
// The line is the first to leave the caches, which keeps them for the results.
template <int N, class T>
__device__ __forceinline__ kw_vector<T, N> kw_load_once(const T* from) {
  if constexpr (N * sizeof(T) == 16) {
    unsigned w[4];
    asm("ld.global.cs.v4.b32 {%0, %1, %2, %3}, [%4];"
        : "=r"(w[0]), "=r"(w[1]), "=r"(w[2]), "=r"(w[3])
        : "l"(from));
    kw_vector<T, N> vector;
    memcpy(&vector, w, 16);
    return vector;
  } else {
    return kw_load<N>(from);
  }
}

//@ kw_load_once hip
template <int N, class T>
__device__ __forceinline__ kw_vector<T, N> kw_load_once(const T* from) {
  if constexpr (N * sizeof(T) == 16) {
    typedef unsigned Words __attribute__((ext_vector_type(4)));
    return __builtin_bit_cast(kw_vector<T, N>, __builtin_nontemporal_load((const Words*)from));
  } else {
    return kw_load<N>(from);
  }
}

//@ kw_store
template <int N, class T, class Value>
__device__ __forceinline__ void kw_store(T* to, const Value* values) {
  kw_vector<T, N> vector = {};
  if constexpr (sizeof(T) >= 4) {
#pragma unroll
    for (int i = 0; i < N; ++i) vector.word[i] = values[i];
  } else {
    const int bits = 8 * sizeof(T);
#pragma unroll
    for (int i = 0; i < N; i += 2) {
      const Value high = N > 1 ? values[i + 1] : Value();
      unsigned pair;
      // A narrow float may come as its bits.
      if constexpr (__is_class(T) && sizeof(Value) > sizeof(T)) {
        pair = T::encode(values[i], high);
      } else {
        pair = (values[i] & ((1u << bits) - 1)) | (high & ((1u << bits) - 1)) << bits;
      }
      vector.word[i * bits / 32] |= pair << i * bits % 32;
    }
  }
  *reinterpret_cast<kw_vector<T, N>*>(to) = vector;
}

//@ kw_store_once cuda
// The line is the first to leave the caches.
template <int N, class T, class Value>
__device__ __forceinline__ void kw_store_once(T* to, const Value* values) {
  if constexpr (N * sizeof(T) == 16) {
    kw_vector<T, N> vector;
    kw_store<N>(reinterpret_cast<T*>(&vector), values);
    unsigned w[4];
    memcpy(w, &vector, 16);
    asm volatile("st.global.cs.v4.b32 [%0], {%1, %2, %3, %4};" ::"l"(to), "r"(w[0]), "r"(w[1]),
                 "r"(w[2]), "r"(w[3])
                 : "memory");
  } else {
    kw_store<N>(to, values);
  }
}

//@ kw_store_once hip
template <int N, class T, class Value>
__device__ __forceinline__ void kw_store_once(T* to, const Value* values) {
  if constexpr (N * sizeof(T) == 16) {
    typedef unsigned Words __attribute__((ext_vector_type(4)));
    kw_vector<T, N> vector;
    kw_store<N>(reinterpret_cast<T*>(&vector), values);
    __builtin_nontemporal_store(__builtin_bit_cast(Words, vector), (Words*)to);
  } else {
    kw_store<N>(to, values);
  }
}

//@ kw_add_to
template <int N, class T>
__device__ __forceinline__ void kw_add_to(T* to, const T* values) {
#pragma unroll
  for (int i = 0; i < N; ++i) atomicAdd(to + i, values[i]);
}

//@ kw_copy
template <int N, class T>
__device__ __forceinline__ void kw_copy(void* to, const T* from) {
  *static_cast<kw_vector<T, N>*>(to) = kw_load<N>(from);
}

//@ kw_copy_strided
// Elements that lie `stride` apart, to one vector.
template <int N, class T>
__device__ __forceinline__ void kw_copy_strided(T* to, const T* from, int stride) {
  kw_vector<T, N> vector = {};
#pragma unroll
  for (int i = 0; i < N; ++i) {
    const auto word = kw_load<1>(from + i * stride).word[0];
    if constexpr (sizeof(T) >= 4) {
      vector.word[i] = word;
    } else {
      vector.word[i * sizeof(T) / 4] |= (unsigned)word << i * sizeof(T) % 4 * 8;
    }
  }
  *reinterpret_cast<kw_vector<T, N>*>(to) = vector;
}

//@ kw_copy_async
template <int N, class T>
__device__ __forceinline__ void kw_copy_async(void* to, const T* from) {
  kw_copy<N>(to, from);
}

//@ kw_copy_async sm_80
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

//@ kw_await_copies
// The copies are ordinary loads and stores here.
__device__ __forceinline__ void kw_await_copies() {}

//@ kw_await_copies sm_80
__device__ __forceinline__ void kw_await_copies() {
  asm volatile("cp.async.wait_all;" ::: "memory");
}

//@ kw_prefetch cuda
__device__ __forceinline__ void kw_prefetch(const void* from) {
  asm volatile("prefetch.global.L2 [%0];" ::"l"(from));
}

//@ kw_prefetch hip
// AMD's GPUs have no such hint.
__device__ __forceinline__ void kw_prefetch(const void*) {}
