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
