// The lanes agree on the top first, so that each rescales only once.
template <int First, int End, class T>
__device__ __forceinline__ kw_exp_sum<T> kw_merge_lanes(kw_exp_sum<T> state) {
  state.raise_to(kw_merge_lanes<First, End>(kw_max<T>{state.top}).value);
  return {state.top, kw_merge_lanes<First, End>(kw_sum<T>{state.scaled}).value};
}
