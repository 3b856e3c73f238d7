// An update of a sum with terms that are exact products.
template <int Width, int N, class Valid>
__device__ __forceinline__ void kw_add_products(kw_sum<float>& sum, const float (&left)[N],
                                                const float (&right)[N], const Valid& valid) {
  float chain = 0;
#pragma unroll
  for (int i = 0; i < N; ++i) chain = valid[i / Width] ? fmaf(left[i], right[i], chain) : chain;
  sum.merge({chain});
}
