#include "harness/timing/tune/device_checks.h"

#include <algorithm>
#include <array>
#include <span>

#include "harness/oracle/reference/bit_order.h"
#include "support/arithmetic.h"
#include "support/embedded_file.h"

namespace kw {

std::span<const EmbeddedFile> tune_sources();

namespace {

using Words = std::array<std::uint64_t, 3>;

}  // namespace

Program device_checks_program(const Target& target) {
  return {.name = "kw_check", .target = target, .source = std::string(tune_sources().front().text)};
}

DeviceChecks::DeviceChecks(DeviceBackend& device)
    : device_(device),
      module_(device.load(device.compile(device_checks_program(device.info().target)))),
      tally_(device, sizeof(Words)) {}

DeviceChecks::Tally DeviceChecks::compare(DType dtype, std::int64_t elements, const void* got,
                                          const void* low, const void* high) {
  constexpr std::int64_t kThreads = 128;
  constexpr std::int64_t kLeastPerThread = 64;
  if (elements == 0) return {};
  const Target& target = device_.info().target;
  const auto blocks =
      static_cast<std::uint32_t>(std::min(ceil_div(elements, kThreads * kLeastPerThread),
                                          target.sm_count * (target.threads_per_sm / kThreads)));
  auto [flip, flip_negative, largest] = bit_order(dtype);
  void* tally = tally_.get();
  std::array<void*, 8> arguments{static_cast<void*>(&got),
                                 static_cast<void*>(&low),
                                 static_cast<void*>(&high),
                                 &elements,
                                 &flip,
                                 &flip_negative,
                                 &largest,
                                 static_cast<void*>(&tally)};
  device_.fill(tally, {DType::u8, 0}, sizeof(Words), nullptr);
  device_.launch(module_->kernel("kw_check_" + std::to_string(size_of(dtype))),
                 {.grid = {blocks}, .block = {kThreads}}, arguments.data(), nullptr);
  Words words{};
  device_.download(words.data(), tally, sizeof words);
  return {words[0], static_cast<std::int64_t>(words[1]), static_cast<std::int64_t>(~words[2])};
}

std::uint64_t DeviceChecks::digest(const DeviceMemory& memory) {
  return compare(DType::u64, memory.bytes() / 8, memory.get(), nullptr, nullptr).digest;
}

}  // namespace kw
