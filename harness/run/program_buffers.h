#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <utility>
#include <vector>

#include "harness/oracle/reference/host_tensor.h"
#include "harness/run/placed_memory.h"
#include "runtime/launch/loaded_program.h"

namespace kw {

/// Bytes of this value make a NaN in every float type.
inline constexpr std::uint8_t kPoison = 0xff;

/// Device memory for every buffer of a program, each between two guard zones and aligned no better
/// than the program asks. The program must outlive it.
class ProgramBuffers {
 public:
  ProgramBuffers(const LoadedProgram& loaded, const Graph& graph);

  /// Each run starts from these values, so they must stay as they are until the last.
  void upload(std::span<const HostTensor> inputs);
  /// Has the device check each access of the runs from here on. Returns false if it cannot.
  bool start_checking(const Graph& graph);
  /// Sets every byte of the outputs and the scratch to `poison`, runs the program and waits. The
  /// report is empty unless the device is checking.
  CheckReport run(std::uint8_t poison = kPoison, RunOrder order = {});
  SourceCoverage coverage() const { return checker_ ? checker_->coverage() : SourceCoverage{}; }
  void download(std::span<HostTensor> outputs) const;

  /// The index of the buffer that holds an output.
  std::size_t buffer_of_output(std::size_t output) const { return output_buffers_[output]; }
  /// Reads part of `Program::buffers[buffer]`.
  void read(std::size_t buffer, std::size_t offset, std::span<std::byte> to) const;
  Scalar read_element(std::size_t buffer, std::size_t element) const;
  /// The offset of the first byte of the buffer that differs from `expected`.
  std::optional<std::size_t> first_difference(std::size_t buffer,
                                              std::span<const std::byte> expected) const;
  /// The first element of an output that differs from `expected`, and its value now.
  std::optional<std::pair<std::int64_t, Scalar>> first_change(std::size_t output,
                                                              const HostTensor& expected) const;
  /// An element that has changed, between those of a strided input that an output goes into.
  std::optional<std::int64_t> damaged_gap(std::size_t input) const;
  /// The offset of a guard byte that has changed: negative, or past the buffer's end.
  std::optional<std::int64_t> damaged_guard(std::size_t buffer) const;

 private:
  void run_once(std::uint8_t poison);
  void upload_input(std::size_t input);
  void fill(void* to, std::uint8_t byte, std::size_t bytes);

  const LoadedProgram& loaded_;
  std::vector<PlacedMemory> memory_;
  std::vector<void*> pointers_;
  std::vector<std::size_t> output_buffers_;
  /// The buffers of the outputs that go into strided inputs.
  std::set<std::size_t> strided_;
  std::span<const HostTensor> inputs_;
  std::unique_ptr<RunChecker> checker_;
};

}  // namespace kw
