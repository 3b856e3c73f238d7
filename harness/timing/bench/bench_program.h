#pragma once

#include <cstdint>
#include <vector>

#include "harness/run/placed_memory.h"
#include "harness/timing/bench/bench_result.h"
#include "ir/graph.h"
#include "runtime/launch/loaded_program.h"

namespace kw {

/// Each input's distinct elements read once, and each output written once. The elements are those
/// of the largest tensor.
Work work_of(const Graph& graph);
std::int64_t needed_bytes(const Graph& graph, const Input& input);
std::int64_t bytes_moved(const Graph& graph);

/// Random inputs and uninitialised outputs on a device, for any program of one graph.
class BenchTensors {
 public:
  BenchTensors(const Graph& graph, DeviceBackend& device, std::uint64_t seed);

  std::span<void* const> pointers() const { return pointers_; }

 private:
  std::vector<PlacedMemory> memory_;
  std::vector<std::uint64_t> numbers_;
  std::vector<void*> pointers_;
};

/// Where and how calls are measured.
struct Bench {
  DeviceBackend& device;
  TimingOptions options = {};
  std::uint64_t seed = 0;
  StreamHandle stream = nullptr;
  /// What `device` adds to, if it is an emulator that counts. Nothing is timed then.
  Counts* counts = nullptr;
};

/// Throws UnavailableError, which says what to do, if the bench can neither time nor count.
void require_measurable(const Bench& bench);

/// Checks the program on two rounds of inputs, unless the options say not to, and gives `result`
/// the findings and the status. Whether it was shown to be right.
bool verify_for_timing(const Graph& graph, const Program& program, const Bench& bench,
                       StageResult& result);

/// Times or counts the call, and adds the figures to `result`.
void bench_call(const Call& call, const Work& work, const Bench& bench, StageResult& result);

/// Verifies the program and, unless it is wrong, measures it.
StageResult bench_program(const Graph& graph, const LoadedProgram& program, const Bench& bench,
                          const Work& work);

}  // namespace kw
