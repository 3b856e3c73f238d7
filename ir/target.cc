#include "ir/target.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <vector>

#include "kernwright/error.h"
#include "support/suggest.h"

namespace kw {
namespace {

constexpr int kKiB = 1024;
constexpr std::int64_t kMiB = std::int64_t{1024} * 1024;
constexpr Dialect kCuda = Dialect::cuda;
constexpr Dialect kHip = Dialect::hip;

}  // namespace

int Target::compute_capability() const {
  constexpr std::string_view kPrefix = "sm_";
  int capability = 0;
  if (arch.starts_with(kPrefix)) {
    std::from_chars(arch.data() + kPrefix.size(), arch.data() + arch.size(), capability);
  }
  return capability;
}

std::span<const Target> known_targets() {
  // Data-centre models are the SXM or OAM parts. The MI250X row is one of its two dies, which is
  // what HIP calls a device; from the MI300 on, L2 is the sum over the dies.
  // clang-format off
  static const std::vector<Target> targets = {
      //                                          per SM           block  registers  shared memory per
      // model      arch       dialect warp SMs  threads blocks  threads  per SM   SM          block     cluster  L2       GB/s  L3
      {"t4",        "sm_75",   kCuda,  32,   40, 1024,   16,     1024,    65536,    64 * kKiB,  64 * kKiB, 1,   4 * kMiB,  320},
      {"a100",      "sm_80",   kCuda,  32,  108, 2048,   32,     1024,    65536,   164 * kKiB, 163 * kKiB, 1,  40 * kMiB, 2039},
      {"a10",       "sm_86",   kCuda,  32,   72, 1536,   16,     1024,    65536,   100 * kKiB,  99 * kKiB, 1,   6 * kMiB,  600},
      {"rtx3090",   "sm_86",   kCuda,  32,   82, 1536,   16,     1024,    65536,   100 * kKiB,  99 * kKiB, 1,   6 * kMiB,  936},
      {"l40s",      "sm_89",   kCuda,  32,  142, 1536,   24,     1024,    65536,   100 * kKiB,  99 * kKiB, 1,  96 * kMiB,  864},
      {"rtx4090",   "sm_89",   kCuda,  32,  128, 1536,   24,     1024,    65536,   100 * kKiB,  99 * kKiB, 1,  72 * kMiB, 1008},
      {"l4",        "sm_89",   kCuda,  32,   58, 1536,   24,     1024,    65536,   100 * kKiB,  99 * kKiB, 1,  48 * kMiB,  300},
      {"h100",      "sm_90",   kCuda,  32,  132, 2048,   32,     1024,    65536,   228 * kKiB, 227 * kKiB, 16, 50 * kMiB, 3350},
      {"h200",      "sm_90",   kCuda,  32,  132, 2048,   32,     1024,    65536,   228 * kKiB, 227 * kKiB, 16, 60 * kMiB, 4800},
      {"b200",      "sm_100",  kCuda,  32,  148, 2048,   32,     1024,    65536,   228 * kKiB, 227 * kKiB, 16,126 * kMiB, 7700},
      {"b300",      "sm_103",  kCuda,  32,  148, 2048,   32,     1024,    65536,   228 * kKiB, 227 * kKiB, 16,126 * kMiB, 7700},
      {"rtx5090",   "sm_120",  kCuda,  32,  170, 1536,   24,     1024,    65536,   100 * kKiB,  99 * kKiB, 8,  96 * kMiB, 1792},
      {"mi100",     "gfx908",  kHip,   64,  120, 2560,   16,     1024,    65536,    64 * kKiB,  64 * kKiB, 1,   8 * kMiB, 1229},
      {"mi250x",    "gfx90a",  kHip,   64,  110, 2048,   16,     1024,   131072,    64 * kKiB,  64 * kKiB, 1,   8 * kMiB, 1638},
      {"mi210",     "gfx90a",  kHip,   64,  104, 2048,   16,     1024,   131072,    64 * kKiB,  64 * kKiB, 1,   8 * kMiB, 1638},
      {"mi300x",    "gfx942",  kHip,   64,  304, 2048,   16,     1024,   131072,    64 * kKiB,  64 * kKiB, 1,  32 * kMiB, 5300, 256 * kMiB},
      {"mi300a",    "gfx942",  kHip,   64,  228, 2048,   16,     1024,   131072,    64 * kKiB,  64 * kKiB, 1,  24 * kMiB, 5300, 256 * kMiB},
      {"mi355x",    "gfx950",  kHip,   64,  256, 2048,   16,     1024,   131072,   160 * kKiB, 160 * kKiB, 1,  32 * kMiB, 8000, 256 * kMiB},
      {"rx6900xt",  "gfx1030", kHip,   32,   80, 1024,   16,     1024,    65536,    64 * kKiB,  64 * kKiB, 1,   4 * kMiB,  512, 128 * kMiB},
      {"rx7900xtx", "gfx1100", kHip,   32,   96, 1024,   16,     1024,    98304,    64 * kKiB,  64 * kKiB, 1,   6 * kMiB,  960,  96 * kMiB},
      {"rx9070xt",  "gfx1201", kHip,   32,   64, 1024,   16,     1024,    98304,    64 * kKiB,  64 * kKiB, 1,   8 * kMiB,  640,  64 * kMiB},
  };
  // clang-format on
  return targets;
}

const Target& find_target(std::string_view name) {
  std::vector<std::string_view> names;
  for (const Target& target : known_targets()) {
    if (name == target.name || name == target.arch) return target;
    if (std::ranges::find(names, target.arch) == names.end()) names.emplace_back(target.arch);
    names.emplace_back(target.name);
  }
  throw InputError(fmt::format("unknown target '{}' (known: {}){}", name, join_names(names),
                               did_you_mean(name, names)));
}

}  // namespace kw
