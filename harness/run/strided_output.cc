#include "harness/run/strided_output.h"

#include <algorithm>

namespace kw {
namespace {

HostTensor download_like(DeviceBackend& device, const void* buffer, const HostTensor& input) {
  HostTensor view = input.clone();
  device.download(view.bytes().data(), buffer, view.bytes().size());
  return view;
}

void copy_elements(const HostTensor& from, HostTensor& to) {
  const std::int64_t elements = from.size();
  for (std::int64_t i = 0; i < elements; ++i) to.set(i, from.get(i));
}

}  // namespace

void download_strided(DeviceBackend& device, const void* buffer, const HostTensor& input,
                      HostTensor& output) {
  copy_elements(download_like(device, buffer, input), output);
}

std::optional<std::int64_t> changed_gap(DeviceBackend& device, const void* buffer,
                                        const HostTensor& input) {
  HostTensor view = download_like(device, buffer, input);
  copy_elements(input, view);
  const std::span<const std::byte> before = input.bytes();
  const auto changed = std::ranges::mismatch(before, view.bytes()).in1;
  if (changed == before.end()) return std::nullopt;
  return (changed - before.begin()) / size_of(input.dtype());
}

}  // namespace kw
