#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "harness/oracle/inputs/families.h"
#include "harness/timing/tune/device_checks.h"

namespace kw {

/// Rounds of inputs for one graph, and the ranges that the reference accepts for their outputs,
/// computed once and kept on the device. The first round is random; the rest are whole numbers,
/// whose sums are exact, so that one lost element shows.
class AnswerKey {
 public:
  struct Judgement {
    /// Empty if every element is right.
    std::string mismatch;
    std::uint64_t digest = 0;
  };

  /// `typical` are the numerics of the default kernel.
  AnswerKey(Graph graph, const Numerics& typical, DeviceBackend& device, std::uint64_t seed);

  std::size_t rounds() const { return rounds_.size(); }
  const std::vector<void*>& inputs(std::size_t round) const { return rounds_[round].inputs; }

  /// Judges the outputs of a kernel that has these numerics.
  Judgement judge(std::size_t round, std::span<void* const> outputs, const Numerics& numerics);
  /// False once a kernel has written to the inputs or the ranges.
  bool is_intact();

 private:
  struct Round {
    InputFamily family;
    int index = 0;
    std::vector<void*> inputs = {};
    /// A low and a high end for each output.
    std::vector<void*> ranges = {};
  };

  void* store(const HostTensor& tensor);
  std::string describe(const Round& round, std::size_t output, const void* got,
                       const DeviceChecks::Tally& tally);
  bool is_right_on_host(const Round& round, std::span<void* const> outputs,
                        const Numerics& numerics);

  Graph graph_;
  Numerics numerics_;
  DeviceBackend& device_;
  std::uint64_t seed_;
  DeviceChecks checks_;
  /// One allocation, so that one launch can digest it.
  DeviceMemory memory_;
  std::size_t used_bytes_ = 0;
  std::uint64_t digest_ = 0;
  std::vector<Round> rounds_;
};

}  // namespace kw
