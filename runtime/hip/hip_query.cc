#include "runtime/hip/hip_query.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>

#include "kernwright/error.h"
#include "runtime/device/gpu_model.h"

namespace kw {
namespace {

/// For each tick of the memory clock that HIP reports: HBM2, HBM3 or GDDR6.
int transfers_per_clock(std::string_view arch, int bus_bits) {
  if (bus_bits < 1024) return 16;
  return arch.starts_with("gfx90") ? 2 : 4;
}

/// On RDNA, HIP counts pairs of compute units, unless this switch of its own is off.
void count_single_units(Target& target) {
  const char* pairs = std::getenv("GPU_ENABLE_WGP_MODE");
  if (pairs == nullptr || std::string_view(pairs) != "0") target.sm_count *= 2;
  target.threads_per_sm = std::min(target.threads_per_sm, 1024);
}

}  // namespace

DeviceInfo query_hip_device(const HipApi& api, int ordinal) {
  const auto require = [&](int status) {
    if (status == HipApi::kSuccess) return;
    throw UnavailableError(fmt::format("cannot use hip:{}: {}", ordinal, api.error_name(status)));
  };
  const auto get = [&](HipApi::Attribute attribute) {
    int value = 0;
    require(api.device_attribute(&value, attribute, ordinal));
    return value;
  };
  HipApi::Properties properties{};
  require(api.device_properties(&properties, ordinal));
  // Code for the bare architecture runs with any setting of its features.
  const std::string_view with_features = properties.arch;
  const std::string arch(with_features.substr(0, with_features.find(':')));

  // HIP cannot be asked about a unit's registers, its resident blocks or L3. They come from the
  // model's row, or else the architecture's, or else are on the safe side.
  const Target* model = known_model(properties.name, arch);
  const auto rows = known_targets();
  const auto family = std::ranges::find(rows, arch, &Target::arch);
  Target target = {.blocks_per_sm = 16, .registers_per_sm = 65536, .l3_bytes = 128 << 20};
  if (family != rows.end()) target = model != nullptr ? *model : *family;
  target.arch = arch;
  target.dialect = Dialect::hip;
  target.warp_width = get(HipApi::kWaveWidth);
  target.sm_count = get(HipApi::kUnitCount);
  target.threads_per_sm = get(HipApi::kThreadsPerUnit);
  target.max_block_threads = get(HipApi::kMaxBlockThreads);
  target.shared_bytes_per_sm = target.shared_bytes_per_block = get(HipApi::kSharedBytesPerBlock);
  target.l2_bytes = get(HipApi::kL2Bytes);
  if (target.warp_width == 32) count_single_units(target);
  if (model == nullptr) {
    target.name = arch;
    const int bus_bits = get(HipApi::kMemoryBusBits);
    target.memory_bandwidth =
        peak_bandwidth(get(HipApi::kMemoryClockKhz), bus_bits, transfers_per_clock(arch, bus_bits));
    if (bus_bits < 1024 && get(HipApi::kIntegrated) != 0) {
      // The CPU's memory may be of any kind, so its peak is not known.
      target.memory_bandwidth = 0;
      target.l3_bytes = 32 << 20;
    }
  }
  return {DeviceKind::hip,
          ordinal,
          properties.name,
          std::move(target),
          static_cast<std::int64_t>(properties.memory_bytes),
          get(HipApi::kClockKhz)};
}

}  // namespace kw
