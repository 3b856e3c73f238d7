#include "harness/timing/tune/answer_key.h"

#include <fmt/core.h>

#include <algorithm>

#include "harness/oracle/reference/accepted_ranges.h"
#include "harness/oracle/reference/reference.h"
#include "harness/run/program_buffers.h"
#include "support/arithmetic.h"

namespace kw {
namespace {

/// Further rounds of whole numbers, which move a long sum's mask on, are kept up to this size.
constexpr std::int64_t kFurtherRoundsBytes = std::int64_t{512} << 20;

/// With at least one page of poison after it.
std::int64_t slot_bytes(std::int64_t bytes) {
  constexpr std::int64_t kPage = 4096;
  return round_up(bytes, kPage) + kPage;
}

std::int64_t round_bytes(const Graph& graph) {
  std::int64_t bytes = 0;
  for (const Input& input : graph.inputs) {
    bytes +=
        slot_bytes(storage_elements(graph, input) * size_of(graph.nodes[input.node].type.dtype));
  }
  for (const Output& output : graph.outputs) {
    const TensorType& type = graph.nodes[output.node].type;
    bytes += 2 * slot_bytes(element_count(type.shape) * size_of(type.dtype));
  }
  return bytes;
}

/// Room for the depths of most schedules, and for the online form of a sum of exponentials.
Numerics with_headroom(Numerics numerics) {
  if (!numerics.foreign) numerics.rescales = numerics.depth = 2 * numerics.depth + 32;
  return numerics;
}

/// Whether all that `own` allows is within the ranges of `shared`.
bool covers(const Numerics& shared, const Numerics& own) {
  if (own.math != shared.math || own.accumulator != shared.accumulator) return false;
  if (own.foreign) return own.depth == shared.depth && own.rescales == shared.rescales;
  return own.depth <= shared.depth && own.rescales <= shared.rescales;
}

}  // namespace

AnswerKey::AnswerKey(Graph graph, const Numerics& typical, DeviceBackend& device,
                     std::uint64_t seed)
    : graph_(std::move(graph)),
      numerics_(with_headroom(typical)),
      device_(device),
      seed_(seed),
      checks_(device) {
  const std::int64_t bytes = round_bytes(graph_);
  for (const InputFamily& family : input_families(graph_)) {
    if (family.use != FamilyUse::always) continue;
    const auto count = std::min<std::int64_t>(family.rounds, 1 + kFurtherRoundsBytes / bytes);
    for (int index = 0; index < count; ++index) rounds_.push_back({family, index});
  }
  memory_ = DeviceMemory(device, bytes * rounds_.size());
  device.fill(memory_.get(), {DType::u8, kPoison}, memory_.bytes(), nullptr);

  std::vector<HostTensor> inputs = allocate_inputs(graph_);
  for (Round& round : rounds_) {
    round.family.fill(inputs, round.index, seed_);
    for (const HostTensor& input : inputs) round.inputs.push_back(store(input));
    for (const auto& [low, high] :
         accepted_ranges(graph_, inputs, numerics_, device.info().target.dialect)) {
      round.ranges.push_back(store(low));
      round.ranges.push_back(store(high));
    }
  }
  digest_ = checks_.digest(memory_);
}

void* AnswerKey::store(const HostTensor& tensor) {
  std::byte* const place = static_cast<std::byte*>(memory_.get()) + used_bytes_;
  device_.upload(place, tensor.bytes().data(), tensor.bytes().size());
  used_bytes_ += slot_bytes(std::ssize(tensor.bytes()));
  return place;
}

AnswerKey::Judgement AnswerKey::judge(std::size_t round, std::span<void* const> outputs,
                                      const Numerics& numerics) {
  const Round& asked = rounds_[round];
  Judgement verdict;
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    const TensorType& type = graph_.nodes[graph_.outputs[i].node].type;
    const DeviceChecks::Tally tally =
        checks_.compare(type.dtype, element_count(type.shape), outputs[i], asked.ranges[2 * i],
                        asked.ranges[2 * i + 1]);
    verdict.digest = 31 * verdict.digest + tally.digest;
    if (tally.wrong != 0 && verdict.mismatch.empty()) {
      verdict.mismatch = describe(asked, i, outputs[i], tally);
    }
  }
  // A deeper sum may err by more than the shared ranges allow, and is owed bounds of its own.
  if (!verdict.mismatch.empty() && !covers(numerics_, numerics) &&
      is_right_on_host(asked, outputs, numerics)) {
    verdict.mismatch.clear();
  }
  return verdict;
}

bool AnswerKey::is_intact() { return checks_.digest(memory_) == digest_; }

std::string AnswerKey::describe(const Round& round, std::size_t output, const void* got,
                                const DeviceChecks::Tally& tally) {
  const std::string& name = graph_.outputs[output].name;
  const TensorType& type = graph_.nodes[graph_.outputs[output].node].type;
  const auto element_of = [&](const void* tensor) {
    Scalar value{.dtype = type.dtype};
    const int width = size_of(type.dtype);
    device_.download(&value.bits, static_cast<const std::byte*>(tensor) + tally.first_wrong * width,
                     width);
    return to_string(value);
  };
  const std::string low = element_of(round.ranges[2 * output]);
  const std::string high = element_of(round.ranges[2 * output + 1]);
  return fmt::format(
      "on the '{}' inputs, {} of the {} elements of '{}' are wrong; {}{}: got {}, wanted {}",
      round.family.name, tally.wrong, element_count(type.shape), name, name,
      format_list(unflatten(tally.first_wrong, type.shape)), element_of(got),
      low == high ? low : low + " to " + high);
}

bool AnswerKey::is_right_on_host(const Round& round, std::span<void* const> outputs,
                                 const Numerics& numerics) {
  std::vector<HostTensor> inputs = allocate_inputs(graph_);
  round.family.fill(inputs, round.index, seed_);
  std::vector<HostTensor> got = allocate_outputs(graph_);
  for (std::size_t i = 0; i < got.size(); ++i) {
    device_.download(got[i].bytes().data(), outputs[i], got[i].bytes().size());
  }
  return std::ranges::all_of(
      compare_with_reference(graph_, inputs, got, numerics, device_.info().target.dialect),
      [](const OutputComparison& output) { return output.mismatches == 0; });
}

}  // namespace kw
