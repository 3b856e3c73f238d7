#include "harness/hardware/health/memory_kernels.h"

#include <fmt/core.h>

#include <algorithm>

#include "codegen/generate.h"
#include "ir/syntax/parser.h"
#include "ops/registry.h"
#include "support/check.h"

namespace kw::health {
namespace {

constexpr std::int64_t kWordBytes = 4;
constexpr std::int64_t kVectorWords = 4;
/// How often a block of the read test loops before it stores its sum. Blocks that end soon keep the
/// device on one stretch of memory, which is the faster.
constexpr std::int64_t kTrips = 4;

struct Definition {
  std::string inputs;
  std::string value;
  Pattern output;
  /// Large ones, read or written.
  int buffers = 1;
};

Definition define(Check check, std::int64_t rows, std::int64_t columns) {
  const std::int64_t words = rows * columns;
  const auto [a, b] = kInputPatterns;
  switch (check) {
    case Check::read:
      return {fmt::format("a: u32[{}, {}]", rows, columns), "sum(a, axis=1)", a};
    case Check::write:
      return {"", fmt::format("iota([{}], dtype=u32) * {}", words, Pattern::kStep), {}};
    case Check::copy:
      return {fmt::format("a: u32[{}]", words), "a", a, 2};
    case Check::add:
      return {fmt::format("a: u32[{0}], b: u32[{0}]", words),
              "a + b",
              {a.first + b.first, a.step + b.step},
              3};
    default:
      internal_error("no memory test");
  }
}

}  // namespace

MemoryKernel generate_memory_kernel(Check check, const MemorySetup& setup, const Target& target) {
  const std::int64_t columns = kTrips * setup.block * setup.unroll * kVectorWords;
  const std::int64_t rows = std::max<std::int64_t>(setup.buffer_bytes / kWordBytes / columns, 1);
  const Definition definition = define(check, rows, columns);
  const std::string text = fmt::format("kernel health_{}({}) {{\n  y = {}\n  return y\n}}\n",
                                       name_of(check), definition.inputs, definition.value);
  const auto streams = [&](NonTemporal way) {
    return setup.non_temporal == way || setup.non_temporal == NonTemporal::both;
  };
  const std::string schedule =
      fmt::format("vector={},threads={},teams=1,unroll={},streaming={},streaming_stores={}{}",
                  kVectorWords, setup.block, setup.unroll, streams(NonTemporal::loads),
                  streams(NonTemporal::stores), check == Check::read ? ",split=1" : "");
  const std::int64_t bytes = rows * columns * kWordBytes;
  return {
      generate(parse_text(text, builtin_ops()).front(), {.target = target, .schedule = schedule}),
      definition.output, bytes, definition.buffers * bytes, check == Check::read ? columns : 0};
}

}  // namespace kw::health
