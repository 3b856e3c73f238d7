#include "tests/support/kernels.h"

#include <fmt/core.h>

#include <utility>

#include "codegen/generate.h"
#include "harness/correctness/verify/verify_program.h"
#include "harness/oracle/reference/reference.h"
#include "harness/run/run_program.h"
#include "ir/syntax/parser.h"
#include "ops/registry.h"
#include "support/check.h"

namespace kw::test {
namespace {

testing::AssertionResult unless(const std::string& problems) {
  return problems.empty() ? testing::AssertionSuccess() : testing::AssertionFailure() << problems;
}

/// The inputs at the output's own index, which are the operands if the kernel is elementwise.
std::string operands_at(const IntList& index, const Shape& shape,
                        std::span<const HostTensor> inputs) {
  std::int64_t flat_index = 0;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    flat_index = flat_index * shape[axis] + index[axis];
  }
  std::string text;
  for (const HostTensor& input : inputs) {
    if (input.shape() != shape) continue;
    text += (text.empty() ? "; the inputs there: " : ", ") + to_string(input.get(flat_index));
  }
  return text;
}

}  // namespace

Graph parse_kernel(const std::string& text) {
  std::vector<Graph> graphs = parse_text(text, builtin_ops());
  check(graphs.size() == 1, "the text holds one kernel");
  return std::move(graphs[0]);
}

TestKernel::TestKernel(Graph graph, DeviceBackend& device, const std::string& schedule)
    : graph_(std::move(graph)),
      device_(&device),
      program_(generate(graph_, {.target = device.info().target, .schedule = schedule})) {}

TestKernel::TestKernel(Graph graph, Program program, DeviceBackend& device)
    : graph_(std::move(graph)), device_(&device), program_(std::move(program)) {}

std::vector<HostTensor> TestKernel::make_inputs(const std::vector<Values>& values) const {
  check(values.size() == graph_.inputs.size(), "there are values for each input");
  std::vector<HostTensor> inputs;
  inputs.reserve(values.size());
  for (std::size_t i = 0; i < values.size(); ++i) {
    values[i].write(inputs.emplace_back(graph_, graph_.inputs[i]));
  }
  return inputs;
}

std::vector<HostTensor> TestKernel::run(std::span<const HostTensor> inputs) const {
  return run_program(graph_, program_, *device_, inputs);
}

std::vector<HostTensor> TestKernel::run(const std::vector<Values>& values) const {
  return run(make_inputs(values));
}

testing::AssertionResult TestKernel::gives(const std::vector<Values>& inputs,
                                           const std::vector<Values>& outputs) const {
  check(outputs.size() == graph_.outputs.size(), "there are values for each output");
  const std::vector<HostTensor> got = run(inputs);
  std::string problems;
  for (std::size_t i = 0; i < got.size(); ++i) {
    if (const testing::AssertionResult result = holds(got[i], outputs[i]); !result) {
      problems += fmt::format("\n{}: {}", graph_.outputs[i].name, result.message());
    }
  }
  return unless(problems);
}

testing::AssertionResult TestKernel::agrees_with_reference(
    std::span<const HostTensor> inputs) const {
  const std::vector<HostTensor> outputs = run(inputs);
  const std::vector<OutputComparison> comparisons =
      compare_with_reference(graph_, inputs, outputs, program_.numerics, program_.target.dialect);
  std::string problems;
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    const OutputComparison& output = comparisons[i];
    for (const Mismatch& wrong : output.first_mismatches) {
      problems +=
          fmt::format("\n{}{}: got {}, wanted {}, bound {}{}", output.name,
                      format_list(wrong.index), to_string(wrong.got), to_string(wrong.wanted),
                      wrong.bound, operands_at(wrong.index, outputs[i].shape(), inputs));
    }
    if (2 * output.undecided.count() > output.elements) {
      problems += fmt::format("\n{}: {} of {} elements are undecided", output.name,
                              output.undecided.count(), output.elements);
    }
  }
  return unless(problems);
}

testing::AssertionResult TestKernel::verifies() const {
  const StageResult result = verify_program(graph_, program_, *device_);
  return unless(result.passed() ? "" : to_string(result));
}

}  // namespace kw::test
