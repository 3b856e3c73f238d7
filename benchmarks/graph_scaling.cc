// Whether reading, lowering and emitting a graph stay linear in its size. See docs/limits.md.
// usage: graph_scaling [GLOB [OPS]]
// With OPS it makes one run of that size, for a profiler or a count of instructions.

#include <fmt/core.h>
#include <malloc.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <ctime>
#include <exception>
#include <new>
#include <string>
#include <utility>

#include "codegen/generate.h"
#include "ir/syntax/parser.h"
#include "ir/syntax/printer.h"
#include "ops/registry.h"
#include "support/text.h"

namespace {

std::size_t heap_bytes = 0;
std::size_t peak_heap_bytes = 0;

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
[[gnu::noinline]] void* operator new(std::size_t bytes) {
  void* memory = std::malloc(std::max<std::size_t>(bytes, 1));
  if (memory == nullptr) throw std::bad_alloc();
  heap_bytes += malloc_usable_size(memory);
  peak_heap_bytes = std::max(peak_heap_bytes, heap_bytes);
  return memory;
}

[[gnu::noinline]] void operator delete(void* memory) noexcept {
  heap_bytes -= malloc_usable_size(memory);
  std::free(memory);
}

void operator delete(void* memory, std::size_t /*bytes*/) noexcept { operator delete(memory); }
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

namespace kw {
namespace {

constexpr int kSmallOps = 1000;
constexpr int kGrowth = 10;
constexpr double kMostGrowth = 12;

/// A graph is a step that repeats. In each part, {0} is the step's number and {1} the one before.
struct Form {
  const char* name;
  int ops_per_step;
  const char* step;
  const char* inputs = "";
  /// Empty if only the last step's `v` is returned.
  const char* outputs = "";
};

constexpr Form kForms[] = {
    {"chain", 2, "v{0} = tanh(v{1}) + v0"},
    {"casts", 4, "v{0} = cast(cast(v{1}, T) * cast(v0, T), f32)"},
    {"views", 4, "v{0} = transpose(reshape(reshape(v{1}, [-1]), [256, 256])) + v0"},
    {"row_norms", 4, "v{0} = tanh(v{1} - mean(v{1}, axis=1, keepdims=true)) + v0"},
    {"both_axes", 4,
     "u{0} = v{1} - max(v{1}, 0, keepdims=true)\nv{0} = u{0} / sum(u{0}, 1, keepdims=true)"},
    {"softmaxes", 2, "v{0} = softmax(v{1}, axis=1) + v{1}"},
    {"many_inputs", 2, "v{0} = v{1} + abs(x{0})", ", x{0}: f32[256, 256]"},
    {"many_outputs", 2, "v{0} = sum(abs(x{0}), axis=1)", ", x{0}: f32[256, 256]", "v{0}, "},
    {"long_sums", 2, "v{0} = sum(abs(x{0}))", ", x{0}: f32[1 << 22]", "v{0}, "},
    {"tapped_chain", 10, "v{0} = sin(cos(sin(cos(sin(cos(sin(cos(v{1})))))))) * v0 + v0", "",
     "v{0}, "},
    {"optimizer", 4, "m{0} = m{0} * rate + g{0}\np{0} = p{0} - rate * m{0}",
     ", p{0}: f32[4096], m{0}: f32[4096], g{0}: f32[4096]", "p{0} into p{0}, m{0} into m{0}, "},
};

std::string text_of(const Form& form, int ops) {
  const int steps = ops / form.ops_per_step;
  const auto repeat = [&](const std::string& part) {
    std::string text;
    for (int i = 1; i <= steps; ++i) text += fmt::format(fmt::runtime(part), i, i - 1);
    return text;
  };
  return fmt::format("param T = bf16\nkernel k(v0: f32[256, 256], rate: f32{}) {{\n{}return {}\n}}",
                     repeat(form.inputs), repeat(form.step + std::string("\n")),
                     *form.outputs != 0 ? repeat(form.outputs) : fmt::format("v{}", steps));
}

struct Cost {
  double seconds = 0;
  double bytes = 0;
};

/// The way that a kernel takes to a worker, and then to source. Times are for one run.
Cost cost_of(const std::string& text, int runs) {
  const std::size_t bytes_before = peak_heap_bytes = heap_bytes;
  std::clock_t ticks = 0;
  for (int run = 0; run < runs; ++run) {
    // Each run pays for its own pages, as a new process would.
    malloc_trim(0);
    const std::clock_t start = std::clock();
    const std::string printed = to_string(parse_text(text, builtin_ops()).at(0));
    generate(parse_text(printed, builtin_ops()).at(0), {.target = find_target("sm_90")});
    ticks += std::clock() - start;
  }
  return {static_cast<double>(ticks) / CLOCKS_PER_SEC / runs,
          static_cast<double>(peak_heap_bytes - bytes_before)};
}

bool measure(const Form& form) {
  const std::string small_text = text_of(form, kSmallOps);
  const std::string large_text = text_of(form, kSmallOps * kGrowth);
  // Equal amounts of work take turns, so that other work on the machine slows both alike.
  std::array<std::pair<Cost, Cost>, 5> rounds;
  for (auto& round : rounds) round = {cost_of(small_text, kGrowth), cost_of(large_text, 1)};
  std::ranges::sort(rounds, {},
                    [](const auto& round) { return round.second.seconds / round.first.seconds; });
  const auto [small, large] = rounds[rounds.size() / 2];
  const double time_growth = large.seconds / small.seconds;
  const double memory_growth = large.bytes / small.bytes;
  const bool met = time_growth <= kMostGrowth && memory_growth <= kMostGrowth;
  fmt::print("{:<14}{:8.0f} ms{:7.1f}x{:8.1f} MB{:7.1f}x{}\n", form.name, large.seconds * 1e3,
             time_growth, large.bytes / 1e6, memory_growth, met ? "" : "  missed");
  return met;
}

}  // namespace
}  // namespace kw

int main(int argc, char** argv) {
  try {
    if (argc <= 2)
      fmt::print("CPU time and peak heap of 10,000 ops, and as multiples of those of 1,000\n");
    int measured = 0;
    bool met = true;
    for (const kw::Form& form : kw::kForms) {
      if (argc > 1 && !kw::matches_glob(argv[1], form.name)) continue;
      ++measured;
      if (argc > 2) {
        kw::cost_of(kw::text_of(form, std::stoi(argv[2])), 1);
      } else {
        met &= kw::measure(form);
      }
    }
    if (measured > 0) return met ? 0 : 1;
    fmt::print(stderr, "no form has that name\n");
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}\n", error.what());
  }
  return 2;
}
