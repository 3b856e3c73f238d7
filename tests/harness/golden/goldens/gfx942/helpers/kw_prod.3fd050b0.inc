template <class T>
struct kw_prod {
  T value;
  __device__ void merge(kw_prod other) { value *= other.value; }
  template <int Width, int N, class Valid>
  __device__ void update(const T (&terms)[N], const Valid& valid) {
    merge(kw_fold<Width, 0, N>(terms, valid, kw_prod{1}));
  }
};
