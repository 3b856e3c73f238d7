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
