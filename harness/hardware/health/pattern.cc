#include "harness/hardware/health/pattern.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "support/arithmetic.h"
#include "support/embedded_file.h"

namespace kw {

std::span<const EmbeddedFile> health_sources();

namespace health {
namespace {

using Tally = std::array<std::uint64_t, 2>;

std::uint32_t word_at(Pattern pattern, std::uint64_t index) {
  return pattern.first + static_cast<std::uint32_t>(index) * pattern.step;
}

/// The sum of (first + i * step) / modulus for i below count, by Euclid's algorithm.
std::uint64_t sum_of_quotients(std::uint64_t count, std::uint64_t first, std::uint64_t step,
                               std::uint64_t modulus) {
  std::uint64_t sum = 0;
  while (count != 0) {
    sum += count * (count - 1) / 2 * (step / modulus) + count * (first / modulus);
    step %= modulus;
    const std::uint64_t end = first % modulus + count * step;
    count = end / modulus;
    first = end % modulus;
    std::swap(step, modulus);
  }
  return sum;
}

std::uint64_t sum_of_words(Pattern pattern, std::uint64_t start, std::uint64_t count) {
  constexpr std::uint64_t kWrap = std::uint64_t{1} << 32;
  const std::uint64_t first = word_at(pattern, start);
  return count * first + count * (count - 1) / 2 * pattern.step -
         kWrap * sum_of_quotients(count, first, pattern.step, kWrap);
}

Finding mismatch(std::uint64_t wrong, std::uint64_t count, std::uint64_t first, std::uint32_t got,
                 Pattern pattern) {
  return {"mismatch", fmt::format("{} of {} words are wrong; at byte {} is {:#010x}, not {:#010x}",
                                  wrong, count, first * sizeof got, got, word_at(pattern, first))};
}

}  // namespace

void fill_on_host(std::span<std::uint32_t> words, Pattern pattern) {
  for (std::size_t i = 0; i < words.size(); ++i) words[i] = word_at(pattern, i);
}

std::optional<Finding> check_on_host(std::span<const std::uint32_t> words, Pattern pattern) {
  std::uint64_t wrong = 0;
  std::uint64_t first = 0;
  for (std::size_t i = 0; i < words.size(); ++i) {
    if (words[i] != word_at(pattern, i) && wrong++ == 0) first = i;
  }
  if (wrong == 0) return std::nullopt;
  return mismatch(wrong, words.size(), first, words[first], pattern);
}

DevicePatterns::DevicePatterns(DeviceBackend& device)
    : device_(device),
      module_(device.load(device.compile({.name = "kw_pattern",
                                          .target = device.info().target,
                                          .source = std::string(health_sources().front().text)}))),
      tally_(device, sizeof(Tally)) {}

void DevicePatterns::launch(const char* kernel, const DeviceMemory& memory, Pattern pattern) {
  constexpr std::int64_t kThreads = 256;
  constexpr std::int64_t kLeastPerThread = 64;
  const Target& target = device_.info().target;
  void* words = memory.get();
  void* tally = tally_.get();
  auto count = static_cast<std::int64_t>(memory.bytes() / sizeof(std::uint32_t));
  const auto blocks =
      static_cast<std::uint32_t>(std::min(ceil_div(count, kThreads * kLeastPerThread),
                                          target.sm_count * (target.threads_per_sm / kThreads)));
  std::array<void*, 5> arguments{static_cast<void*>(&words), &count, &pattern.first, &pattern.step,
                                 static_cast<void*>(&tally)};
  device_.launch(module_->kernel(kernel), {.grid = {blocks}, .block = {kThreads}}, arguments.data(),
                 nullptr);
  device_.synchronize(nullptr);
}

void DevicePatterns::fill(const DeviceMemory& memory, Pattern pattern) {
  launch("kw_fill_pattern", memory, pattern);
}

std::optional<Finding> DevicePatterns::check(const DeviceMemory& memory, Pattern pattern) {
  device_.fill(tally_.get(), {DType::u8, 0}, sizeof(Tally), nullptr);
  launch("kw_check_pattern", memory, pattern);
  Tally tally{};
  device_.download(tally.data(), tally_.get(), sizeof tally);
  if (tally[0] == 0) return std::nullopt;
  const std::uint64_t first = ~tally[1];
  std::uint32_t got = 0;
  device_.download(&got, static_cast<const std::uint32_t*>(memory.get()) + first, sizeof got);
  return mismatch(tally[0], memory.bytes() / sizeof got, first, got, pattern);
}

std::optional<Finding> DevicePatterns::check_row_sums(const DeviceMemory& sums, Pattern pattern,
                                                      std::uint64_t columns) {
  std::vector<std::uint64_t> got(sums.bytes() / sizeof(std::uint64_t));
  device_.download(got.data(), sums.get(), sums.bytes());
  for (std::uint64_t row = 0; row < got.size(); ++row) {
    const std::uint64_t expected = sum_of_words(pattern, row * columns, columns);
    if (got[row] == expected) continue;
    return Finding{"mismatch",
                   fmt::format("the {} words from byte {} sum to {:#x}, not {:#x}", columns,
                               row * columns * sizeof(std::uint32_t), got[row], expected)};
  }
  return std::nullopt;
}

}  // namespace health
}  // namespace kw
