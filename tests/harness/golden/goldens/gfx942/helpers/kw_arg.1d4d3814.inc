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
