template <class T, class Index>
using kw_argmax = kw_arg<kw_max<T>, T, Index>;
