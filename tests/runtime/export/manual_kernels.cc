// Preloaded, it gives the stand-in GPU the kernel of docs/export.md, written again for the host.

#include "tests/runtime/stand_ins/gpu.h"

namespace {

void sgd(void** arguments) {
  float* const p = *static_cast<float**>(arguments[0]);
  const float* const g = *static_cast<float**>(arguments[1]);
  for (int i = 0; i < 1000; ++i) p[i] -= *static_cast<float*>(arguments[2]) * g[i];
}

__attribute__((constructor)) void add_kernels() {
  kw::stand_in::gpu().kernels.push_back({"sgd_kernel", {8, 8, 4}, sgd});
}

}  // namespace
