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
