#include "tests/harness/reference/example.h"

#include <random>

#include "ir/syntax/parser.h"
#include "ops/registry.h"

namespace kw::test {

std::vector<double> random_values(std::int64_t count, double low, double high, unsigned seed) {
  std::mt19937_64 bits(seed);
  std::vector<double> values(count);
  for (double& value : values) value = low + (high - low) * static_cast<double>(bits()) * 0x1p-64;
  return values;
}

Example::Example(const std::string& signature, const std::string& body,
                 const std::vector<Values>& values) {
  const std::string statements = body.find("y = ") == std::string::npos ? "y = " + body : body;
  graph =
      parse_text("kernel k(" + signature + ") {\n" + statements + "\nreturn y\n}", builtin_ops())
          .at(0);
  for (std::size_t i = 0; i < graph.inputs.size(); ++i) {
    values.at(i).write(inputs.emplace_back(graph, graph.inputs[i]));
  }
}

HostTensor Example::evaluate() const { return std::move(evaluate_reference(graph, inputs).at(0)); }

OutputComparison Example::compare(const HostTensor& got) const {
  return compare_with_reference(graph, inputs, {&got, 1}, numerics, dialect).at(0);
}

OutputComparison Example::compare(const Values& got) const {
  HostTensor output(graph.nodes[graph.outputs[0].node].type);
  got.write(output);
  return compare(output);
}

std::vector<float> Example::floats(std::size_t input) const {
  std::vector<float> values(inputs[input].size());
  for (std::int64_t i = 0; i < std::ssize(values); ++i) {
    values[i] = static_cast<float>(inputs[input].get(i).to_double());
  }
  return values;
}

}  // namespace kw::test
