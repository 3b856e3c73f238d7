#pragma once

#include <gtest/gtest.h>

#include <span>
#include <string>
#include <vector>

#include "harness/oracle/reference/host_tensor.h"
#include "ir/program.h"
#include "runtime/device/device_backend.h"
#include "tests/support/values.h"

namespace kw::test {

/// The text must hold exactly one kernel.
Graph parse_kernel(const std::string& text);

/// A kernel from `.kw` text, generated for a device's target.
class TestKernel {
 public:
  TestKernel(Graph graph, DeviceBackend& device, const std::string& schedule = {});
  /// With any program that claims to implement the graph.
  TestKernel(Graph graph, Program program, DeviceBackend& device);

  const Graph& graph() const { return graph_; }
  const Program& program() const { return program_; }

  /// One Values for each input, in order.
  std::vector<HostTensor> make_inputs(const std::vector<Values>& values) const;
  std::vector<HostTensor> run(std::span<const HostTensor> inputs) const;
  std::vector<HostTensor> run(const std::vector<Values>& values) const;

  /// Whether each output holds its Values exactly.
  testing::AssertionResult gives(const std::vector<Values>& inputs,
                                 const std::vector<Values>& outputs) const;
  /// Whether every element is within its bound, and the bounds decide at least half of each output.
  testing::AssertionResult agrees_with_reference(std::span<const HostTensor> inputs) const;
  /// Whether `verify` says "pass".
  testing::AssertionResult verifies() const;

 private:
  Graph graph_;
  DeviceBackend* device_;
  Program program_;
};

}  // namespace kw::test
