#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>

#include "tests/runtime/stand_ins/gpu.h"

// The tuner's real device code, for a grid of one thread.
namespace {

struct Index {
  unsigned x;
};
constexpr Index gridDim{1}, blockDim{1}, blockIdx{0}, threadIdx{0};

void atomicAdd(unsigned long long* to, unsigned long long value) { *to += value; }
void atomicMax(unsigned long long* to, unsigned long long value) { *to = std::max(*to, value); }

}  // namespace

#define __device__
#define __global__
#include "harness/timing/tune/device_checks.cu"

namespace kw::stand_in {
namespace {

template <class Bits>
Kernel checker() {
  return {"kw_check_" + std::to_string(sizeof(Bits)), std::vector<std::size_t>(8, 8),
          [](void** all) {
            check(argument<Bits*>(all, 0), argument<Bits*>(all, 1), argument<Bits*>(all, 2),
                  argument<u64>(all, 3), argument<u64>(all, 4), argument<u64>(all, 5),
                  argument<u64>(all, 6), argument<u64*>(all, 7));
          }};
}

/// `y = 3 * x` in `us` microseconds more than a launch, unless `us` is one of the small values that
/// plant a defect.
void paced_triple(void** arguments) {
  enum Defect : std::uint8_t { skips_last = 1, overruns, writes_input, faults, hangs, kills_tuner };
  auto* x = argument<float*>(arguments, 0);
  auto* y = argument<float*>(arguments, 1);
  const int n = argument<int>(arguments, 2);
  const int us = argument<int>(arguments, 3);
  gpu().clock_ns += 1000 * us;
  for (int i = 0; i < (us == skips_last ? n - 1 : n); ++i) y[i] = 3 * x[i];
  if (us == overruns) y[n] = 0;
  if (us == writes_input) x[0] += 1;
  if (us == faults) gpu().faulted = true;
  if (us == hangs) pause();
  const pid_t parent = getppid();
  const char* const doomed = std::getenv("KW_TEST_DOOMED_PID");
  if (us == kills_tuner && doomed != nullptr && doomed == std::to_string(parent)) {
    kill(parent, SIGKILL);
    pause();
  }
}

}  // namespace

std::vector<Kernel> tuning_kernels() {
  return {checker<unsigned char>(),
          checker<unsigned short>(),
          checker<unsigned>(),
          checker<u64>(),
          {"paced_triple", {8, 8, 4, 4}, paced_triple}};
}

}  // namespace kw::stand_in
