#include "harness/correctness/verify/memory_checks.h"

#include <fmt/core.h>

namespace kw {
namespace {

/// Unlike NaN, this makes a large number, which a maximum that skips NaN cannot ignore.
constexpr std::uint8_t kSecondPoison = 0x7b;

bool is_filled_with(Scalar value, std::uint8_t byte) {
  return value.bits == (byte * 0x0101'0101'0101'0101U) >> (64 - 8 * size_of(value.dtype));
}

}  // namespace

void check_surroundings(const Program& program, const ProgramBuffers& buffers,
                        std::vector<Finding>& findings) {
  for (std::size_t i = 0; i < program.buffers.size(); ++i) {
    const Buffer& buffer = program.buffers[i];
    const int width = size_of(buffer.dtype);
    if (const auto offset = buffers.damaged_guard(i)) {
      const std::int64_t element = (*offset < 0 ? *offset - width + 1 : *offset) / width;
      findings.push_back(
          {"out_of_bounds", fmt::format("element {} of '{}' was written, but it has {} elements",
                                        element, buffer.name, buffer.elements)});
    }
    if (buffer.role != BufferRole::zeroed) continue;
    if (const auto offset = buffers.first_difference(i, std::vector<std::byte>(buffer.bytes()))) {
      const std::size_t element = *offset / width;
      findings.push_back(
          {"not_zeroed", fmt::format("element {} of '{}' must be left zero, but is {}", element,
                                     buffer.name, to_string(buffers.read_element(i, element)))});
    }
  }
}

void check_inputs_unchanged(const Program& program, const ProgramBuffers& buffers,
                            std::span<const HostTensor> inputs, std::vector<Finding>& findings) {
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (const auto element = buffers.damaged_gap(i)) {
      findings.push_back(
          {"input_changed", fmt::format("element {} of the storage of '{}' was written, "
                                        "but its strides and offset skip it",
                                        *element, program.buffers[i].name)});
    }
    if (program.buffers[i].role != BufferRole::input) continue;
    if (const auto offset = buffers.first_difference(i, inputs[i].bytes())) {
      findings.push_back({"input_changed", fmt::format("element {} of the input '{}' was written",
                                                       *offset / size_of(inputs[i].dtype()),
                                                       program.buffers[i].name)});
    }
  }
}

void check_second_run(const Program& program, ProgramBuffers& buffers,
                      std::span<const HostTensor> outputs, std::vector<Finding>& findings) {
  const CheckReport report = buffers.run(kSecondPoison);
  findings.insert(findings.end(), report.failures.begin(), report.failures.end());
  if (!report.failures.empty()) return;
  std::size_t next = 0;
  for (const HostTensor& output : outputs) {
    const std::size_t buffer = buffers.buffer_of_output(next);
    const auto change = buffers.first_change(next++, output);
    if (!change) continue;
    const auto [element, second] = *change;
    const Scalar first = output.get(element);
    const std::string place =
        program.buffers[buffer].name + format_list(unflatten(element, output.shape()));
    if (is_filled_with(first, kPoison) && is_filled_with(second, kSecondPoison)) {
      findings.push_back(
          {"unwritten", place + " was never written, or is a copy of scratch that was not"});
    } else {
      findings.push_back(
          {"nondeterministic",
           fmt::format("{} was {}, and {} on a second run: there is a race, or a read of memory "
                       "that was not written",
                       place, to_string(first), to_string(second))});
    }
  }
}

}  // namespace kw
