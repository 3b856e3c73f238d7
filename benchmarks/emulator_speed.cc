// Measures the emulator with its checkers on: generated kernels, or those of the .kw file that it
// is given. See docs/performance.md.

#include <fmt/core.h>

#include <chrono>
#include <ctime>
#include <exception>
#include <optional>

#include "codegen/generate.h"
#include "emulator/emulator.h"
#include "harness/correctness/verify/verify_program.h"
#include "harness/kernels/make_program.h"
#include "harness/run/program_buffers.h"
#include "ir/syntax/parser.h"
#include "ops/registry.h"

namespace kw {
namespace {

constexpr double kLeastElementsPerSecond = 20e6;
constexpr double kMostVerifySeconds = 3;
constexpr double kMostCheckedRunSeconds = 1;

struct Seconds {
  double wall = 0;
  double cpu = 0;
};

template <class Work>
Seconds time_of(Work work) {
  const auto wall = std::chrono::steady_clock::now();
  const std::clock_t cpu = std::clock();
  work();
  return {std::chrono::duration<double>(std::chrono::steady_clock::now() - wall).count(),
          static_cast<double>(std::clock() - cpu) / CLOCKS_PER_SEC};
}

Graph graph_of(int rows, int columns, std::string_view expression) {
  return parse_text(fmt::format("kernel k(x: f32[{}, {}]) {{\n y = {}\n return y\n}}", rows,
                                columns, expression),
                    builtin_ops())
      .at(0);
}

/// The best of a few runs with every checker on, or nothing if one has a failure.
std::optional<Seconds> time_checked_run(DeviceBackend& device, const Graph& graph) {
  const LoadedProgram loaded(device, make_program(graph, {.target = device.info().target}));
  ProgramBuffers buffers(loaded, graph);
  std::optional<Seconds> best;
  for (int repeat = 0; repeat < 3; ++repeat) {
    // A new checker knows no earlier run, so it checks everything.
    buffers.start_checking(graph);
    bool clean = false;
    const Seconds seconds = time_of([&] { clean = buffers.run().failures.empty(); });
    if (!clean) return std::nullopt;
    if (!best || seconds.cpu < best->cpu) best = seconds;
  }
  return best;
}

bool measure_row_sum(DeviceBackend& device, int rows, int columns) {
  const std::optional<Seconds> seconds =
      time_checked_run(device, graph_of(rows, columns, "sum(x, axis=1)"));
  if (!seconds) return false;
  const double rate = static_cast<double>(rows) * columns / seconds->cpu;
  fmt::print("  {:<42}{:5.0f}M elements/s per core\n",
             fmt::format("row sum of [{}, {}]", rows, columns), rate / 1e6);
  return rate >= kLeastElementsPerSecond;
}

bool measure_file(const std::string& path) {
  const auto device = open_emulator(find_target("sm_90"));
  bool met = true;
  for (const Graph& graph : parse_file(path, builtin_ops())) {
    const std::optional<Seconds> seconds = time_checked_run(*device, graph);
    met &= seconds && seconds->cpu <= kMostCheckedRunSeconds;
    if (!seconds) continue;
    fmt::print("  {:<42}{:6.3f} s ({:.3f} s of CPU)\n", "a checked run of " + graph.name,
               seconds->wall, seconds->cpu);
  }
  return met;
}

bool measure_verify(DeviceBackend& device, std::string_view expression) {
  const Graph graph = graph_of(1024, 1024, expression);
  bool passed = false;
  const Seconds seconds = time_of([&] {
    passed =
        verify_program(graph, generate(graph, {.target = device.info().target}), device).passed();
  });
  fmt::print("  {:<42}{:5.2f} s ({:.2f} s of CPU)\n", fmt::format("verify {} of 2^20", expression),
             seconds.wall, seconds.cpu);
  return passed && seconds.wall <= kMostVerifySeconds;
}

/// A small kernel may get thousands of rounds, and most make its threads do nothing new.
bool measure_later_round(DeviceBackend& device, int rows) {
  constexpr int kRounds = 2000;
  const Graph graph = graph_of(rows, 256, "max(x, axis=1)");
  const LoadedProgram loaded(device, generate(graph, {.target = device.info().target}));
  ProgramBuffers buffers(loaded, graph);
  buffers.start_checking(graph);
  bool clean = buffers.run().failures.empty();
  const Seconds seconds = time_of([&] {
    for (int round = 0; round < kRounds; ++round) clean &= buffers.run().failures.empty();
  });
  fmt::print("  {:<42}{:5.0f} us of CPU\n",
             fmt::format("a later round of a row maximum, {} rows", rows),
             seconds.cpu / kRounds * 1e6);
  return clean;
}

bool measure(std::string_view target) {
  fmt::print("{}\n", target);
  const auto device = open_emulator(find_target(target));
  bool met = true;
  for (const int columns : {128, 1024, 65536}) {
    met &= measure_row_sum(*device, (1 << 24) / columns, columns);
  }
  for (const int rows : {1, 64}) met &= measure_later_round(*device, rows);
  for (const char* expression : {"sum(x, axis=1)", "sum(x)", "x * x + 1", "softmax(x, axis=1)"}) {
    met &= measure_verify(*device, expression);
  }
  return met;
}

}  // namespace
}  // namespace kw

int main(int count, char** arguments) {
  try {
    bool met = count > 1 ? kw::measure_file(arguments[1]) : kw::measure("sm_90");
    if (count == 1) met &= kw::measure("gfx942");
    fmt::print("{}\n", met ? "every aim is met" : "an aim is missed, or a kernel failed");
    return met ? 0 : 1;
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}\n", error.what());
    return 2;
  }
}
