// The states of reductions. `update` takes the terms of an iteration: slots of Width terms each, of
// which those with `valid` set count. The valid slots come first. `merge` takes another state.

//@ kw_every
struct kw_every {
  __device__ bool operator[](int) const { return true; }
};

//@ kw_fold
// Merges a state for each term as a balanced tree, which is accurate and has no long dependence.
template <int Width, int Begin, int End, class State, class T, class Valid>
__device__ __forceinline__ State kw_fold(const T* terms, const Valid& valid, State filler) {
  if constexpr (End - Begin == 1) {
    return Width == 1 && !valid[Begin] ? filler : State{terms[Begin]};
  } else if constexpr (End - Begin == Width) {
    const State slot = kw_fold<1, Begin, End>(terms, kw_every(), filler);
    return valid[Begin / Width] ? slot : filler;
  } else {
    constexpr int middle = Begin + (End - Begin) / Width / 2 * Width;
    State left = kw_fold<Width, Begin, middle>(terms, valid, filler);
    left.merge(kw_fold<Width, middle, End>(terms, valid, filler));
    return left;
  }
}

//@ kw_sum
template <class T>
struct kw_sum {
  T value;
  __device__ void merge(kw_sum other) { value += other.value; }
  template <int Width, int N, class Valid>
  __device__ void update(const T (&terms)[N], const Valid& valid) {
    merge(kw_fold<Width, 0, N>(terms, valid, kw_sum{0}));
  }
};

//@ kw_add_products
// An update of a sum with terms that are exact products.
template <int Width, int N, class Valid>
__device__ __forceinline__ void kw_add_products(kw_sum<float>& sum, const float (&left)[N],
                                                const float (&right)[N], const Valid& valid) {
  float chain = 0;
#pragma unroll
  for (int i = 0; i < N; ++i) chain = valid[i / Width] ? fmaf(left[i], right[i], chain) : chain;
  sum.merge({chain});
}

//@ kw_prod
template <class T>
struct kw_prod {
  T value;
  __device__ void merge(kw_prod other) { value *= other.value; }
  template <int Width, int N, class Valid>
  __device__ void update(const T (&terms)[N], const Valid& valid) {
    merge(kw_fold<Width, 0, N>(terms, valid, kw_prod{1}));
  }
};

//@ kw_max
template <class T>
struct kw_max {
  T value;
  __device__ void merge(kw_max other) {
    if constexpr ((T)0.5 != 0) {
      value = kw_maximum(value, other.value);
    } else if (other.value > value) {
      value = other.value;
    }
  }
  template <int Width, int N, class Valid>
  __device__ void update(const T (&terms)[N], const Valid& valid) {
    merge(kw_fold<Width, 0, N>(terms, valid, *this));
  }
};

//@ kw_min
template <class T>
struct kw_min {
  T value;
  __device__ void merge(kw_min other) {
    if constexpr ((T)0.5 != 0) {
      value = kw_minimum(value, other.value);
    } else if (other.value < value) {
      value = other.value;
    }
  }
  template <int Width, int N, class Valid>
  __device__ void update(const T (&terms)[N], const Valid& valid) {
    merge(kw_fold<Width, 0, N>(terms, valid, *this));
  }
};

//@ kw_arg
// The first place of the value that Extreme picks, where all NaNs count as equal.
template <class Extreme, class T, class Index>
struct kw_arg {
  T value;
  Index index;
  __device__ static bool same(T a, T b) { return a == b || (a != a && b != b); }
  __device__ void merge(kw_arg other) {
    Extreme best{value};
    best.merge({other.value});
    if (!same(value, best.value) || (same(other.value, best.value) && other.index < index)) {
      *this = other;
    }
  }
  // Slot `s` starts at column `first + s * step`.
  template <int Width, int N, class Valid>
  __device__ void update(const T (&terms)[N], const Valid& valid, Index first, Index step) {
    if (!valid[0]) return;
    const T best = kw_fold<Width, 0, N>(terms, valid, Extreme{terms[0]}).value;
    int at = 0;
    if (best == best) {
#pragma unroll
      for (int i = N - 1; i >= 0; --i) at = terms[i] == best ? i : at;
    } else {
#pragma unroll
      for (int i = N - 1; i >= 0; --i) at = terms[i] != terms[i] ? i : at;
    }
    merge({best, first + at / Width * step + at % Width});
  }
};

//@ kw_argmax
template <class T, class Index>
using kw_argmax = kw_arg<kw_max<T>, T, Index>;

//@ kw_argmin
template <class T, class Index>
using kw_argmin = kw_arg<kw_min<T>, T, Index>;

//@ kw_share
// A count over a larger one. Two ulps are enough, and take a tenth of the code.
__device__ __forceinline__ float kw_share(float part, float whole) {
  return __fdividef(part, fmaxf(whole, 1.0f));
}
__device__ __forceinline__ double kw_share(double part, double whole) {
  return part / fmax(whole, 1.0);
}

//@ kw_moments
// The squared deviations from the mean: in two passes over an iteration's terms, then by Chan's
// update.
template <class T>
struct kw_moments {
  T count, mean, squares;
  __device__ void append(kw_moments other) {
    const T total = count + other.count;
    const T share = count == 0 ? 1 : kw_share(other.count, total);
    const T gap = other.mean - mean;
    squares += other.squares + gap * (share * count) * gap;
    mean += gap * share;
    count = total;
  }
  __device__ void merge(kw_moments other) {
    const bool leads = count > other.count || (count == other.count && mean <= other.mean);
    const kw_moments second = leads ? other : *this;
    if (!leads) *this = other;
    append(second);
  }
  template <int Width, int N, class Valid>
  __device__ void update(const T (&terms)[N], const Valid& valid) {
    if (!valid[0]) return;
    kw_moments batch{0, 0, 0};
#pragma unroll
    for (int slot = 0; slot < N / Width; ++slot) batch.count += valid[slot] ? Width : 0;
    batch.mean = kw_fold<Width, 0, N>(terms, valid, kw_sum<T>{0}).value / batch.count;
    T deviations[N];
#pragma unroll
    for (int i = 0; i < N; ++i) deviations[i] = (terms[i] - batch.mean) * (terms[i] - batch.mean);
    batch.squares = kw_fold<Width, 0, N>(deviations, valid, kw_sum<T>{0}).value;
    append(batch);
  }
};

//@ kw_exp_term cuda
// exp(x) for x <= 0, in a sum that also holds exp(0), where a subnormal term counts for nothing.
__device__ __forceinline__ float kw_exp_term(float x) {
  x = fmaxf(x, -100.0f);
  const float power = x * 1.44269502f;
  float rough;
  asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(rough) : "f"(power));
  return fmaf(rough, fmaf(power, -0.693147182f, x), rough);
}
__device__ __forceinline__ double kw_exp_term(double x) { return exp(fmax(x, -800.0)); }

//@ kw_exp_term hip
__device__ __forceinline__ float kw_exp_term(float x) { return expf(fmaxf(x, -110.0f)); }
__device__ __forceinline__ double kw_exp_term(double x) { return exp(fmax(x, -800.0)); }

//@ kw_exp_sum
// The largest term, and the sum of exp(term - top). While `top` is not finite the differences are
// NaN, which the clamp in the exponential turns into terms of 0.
template <class T>
struct kw_exp_sum {
  T top, scaled;
  __device__ void raise_to(T higher) {
    scaled *= kw_exp_term(top - higher);
    top = higher;
  }
  __device__ void merge(kw_exp_sum other) {
    raise_to(kw_maximum(top, other.top));
    other.raise_to(top);
    scaled += other.scaled;
  }
  template <int Width, int N, class Valid>
  __device__ void update(const T (&terms)[N], const Valid& valid) {
    kw_max<T> highest{top};
    highest.template update<Width>(terms, valid);
    raise_to(highest.value);
    T powers[N];
#pragma unroll
    for (int i = 0; i < N; ++i) powers[i] = kw_exp_term(terms[i] - top);
    scaled += kw_fold<Width, 0, N>(powers, valid, kw_sum<T>{0}).value;
  }
  // NaN unless `top` is finite, as the sum is when it is written out.
  __device__ T total() const { return scaled + (top - top); }
  __device__ T log_total() const { return top - top == 0 ? top + log(scaled) : top; }
};

// The lanes agree on the top first, so that each rescales only once.
template <int First, int End, class T>
__device__ __forceinline__ kw_exp_sum<T> kw_merge_lanes(kw_exp_sum<T> state) {
  state.raise_to(kw_merge_lanes<First, End>(kw_max<T>{state.top}).value);
  return {state.top, kw_merge_lanes<First, End>(kw_sum<T>{state.scaled}).value};
}
