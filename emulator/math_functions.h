#pragma once

// The functions that the host's C library computes, in float and double.
// clang-format off
#define KW_UNARY_LIBM(X)                                                                  \
  X(exp) X(exp2) X(exp10) X(expm1) X(log) X(log2) X(log10) X(log1p) X(logb) X(sin) X(cos) \
  X(tan) X(asin) X(acos) X(atan) X(sinh) X(cosh) X(tanh) X(asinh) X(acosh) X(atanh)       \
  X(erf) X(erfc) X(cbrt) X(tgamma) X(lgamma)
// clang-format on
#define KW_BINARY_LIBM(X) X(pow) X(atan2) X(hypot) X(fmod) X(remainder) X(fdim) X(nextafter)

// Those that are instructions on most hosts, and library calls on the rest.
#define KW_UNARY_INSTRUCTIONS(X) \
  X(sqrt) X(fabs) X(floor) X(ceil) X(trunc) X(rint) X(nearbyint) X(round)
#define KW_BINARY_INSTRUCTIONS(X) X(fmin) X(fmax) X(copysign)
