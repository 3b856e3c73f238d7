#pragma once

#include <string>
#include <vector>

#include "harness/oracle/reference/reference.h"
#include "tests/support/values.h"

namespace kw::test {

/// Uniform in [low, high), and the same on every run.
std::vector<double> random_values(std::int64_t count, double low, double high, unsigned seed = 1);

/// A kernel with one output, `y`, and values for its inputs.
struct Example {
  /// `body` is an expression, or statements that define `y`.
  Example(const std::string& signature, const std::string& body, const std::vector<Values>& values);

  HostTensor evaluate() const;
  OutputComparison compare(const HostTensor& got) const;
  OutputComparison compare(const Values& got) const;
  bool admits(const Values& got) const { return compare(got).mismatches == 0; }
  /// The elements of an input as floats.
  std::vector<float> floats(std::size_t input) const;

  Graph graph;
  std::vector<HostTensor> inputs;
  Numerics numerics;
  Dialect dialect = Dialect::cuda;
};

}  // namespace kw::test
