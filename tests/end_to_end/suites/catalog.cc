#include "tests/end_to_end/suites/catalog.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <map>

#include "ir/dtype.h"
#include "ir/syntax/parser.h"
#include "kernwright/error.h"
#include "ops/registry.h"
#include "support/check.h"
#include "tests/support/kernels.h"

namespace kw::test {
namespace {

// Both end in part of a vector. The first holds every 16-bit pattern.
constexpr std::int64_t kCastElements = 65536 + 3;
constexpr std::int64_t kElementwiseElements = 6007;

/// This runs while the tests are being registered, where an exception would end in an abort.
std::vector<Graph> load(const std::string& path) {
  try {
    return parse_file(path, builtin_ops());
  } catch (const InputError& error) {
    fmt::print(stderr, "{}\nRun these tests in the repository's root.\n", error.what());
    std::exit(2);
  }
}

class KernelText {
 public:
  /// Asking twice for one name gives one input.
  std::string input(const std::string& name, DType dtype, const Shape& shape) {
    const std::string declaration = name + ": " + to_string(TensorType{dtype, shape}) + ", ";
    if ((" " + inputs_).find(" " + declaration) == std::string::npos) inputs_ += declaration;
    return name;
  }
  void output(std::string_view name, const std::string& expression) {
    body_ += fmt::format("  {}_result = {}\n", name, expression);
    outputs_ += fmt::format("{}{}_result", outputs_.empty() ? "" : ", ", name);
  }
  Graph parse(const std::string& name) const {
    return parse_kernel(
        fmt::format("kernel {}({}) {{\n{}  return {}\n}}\n", name, inputs_, body_, outputs_));
  }

 private:
  std::string inputs_;
  std::string body_;
  std::string outputs_;
};

std::string attribute_text(const OpDef& op, DType dtype) {
  const std::map<std::string_view, std::string> kRequired = {
      {"reshape", "[43, 35]"},
      {"broadcast_to", "[2, 5, 301]"},
      {"slice", "axis=1, start=-2, stop=3, step=-7"},
      {"windows", "axis=1, size=3, step=2"},
      {"pad", "[1, 0], [2, 3], value=1"},
      {"top_k_values", "7"},
      {"top_k_indices", "7"},
      {"full",
       fmt::format("[5, 7], {}, {}", dtype == DType::boolean ? "true" : "3", to_string(dtype))},
      {"iota", fmt::format("[5, 301], axis=1, dtype={}", to_string(dtype))},
  };
  if (const auto found = kRequired.find(op.name); found != kRequired.end()) return found->second;
  const bool has_axis = std::ranges::count(op.attributes, "axis", &AttributeDef::name) != 0;
  return has_axis ? "axis=1" : "";
}

void add_calls(KernelText& text, const OpDef& op, DType dtype) {
  if (op.name == "cast") {
    const std::string x = text.input("x", dtype, {kCastElements});
    for (const DType to : all_dtypes()) {
      // An f8e8m0 is never zero, so `verify` would find that output constant.
      if (dtype == DType::f8e8m0 && to == DType::boolean) continue;
      text.output(to_string(to), fmt::format("cast({}, {})", x, to_string(to)));
    }
    return;
  }
  if (op.name == "bitcast") {
    const std::string x = text.input("x", dtype, {kCastElements});
    for (const DType to : all_dtypes()) {
      if (size_of(to) != size_of(dtype) || (to == DType::boolean && dtype != to)) continue;
      text.output(fmt::format("as_{}", to_string(to)),
                  fmt::format("bitcast({}, {})", x, to_string(to)));
    }
    return;
  }
  if (op.name == "random_bits") {
    text.output(op.name,
                fmt::format("random_bits([5, 301], {}, 7)", text.input("seed", dtype, {})));
    return;
  }
  std::string arguments;
  for (int i = 0; i < op.operand_count; ++i) {
    const int value = i - op.first_value_operand;
    const DType type = value < 0 ? DType::boolean : op.is_integer_operand(i) ? DType::i32 : dtype;
    Shape shape{5, 301};
    if (op.name == "matmul" && i == 1) shape = {301, 3};
    if (op.is_integer_operand(i) && op.name != "take_along_axis") shape = {301};
    // Other ops have inputs of their own, so that `verify` can suit the values to each.
    arguments += op.kind == OpKind::elementwise
                     ? text.input(value < 0 ? "condition" : fmt::format("x{}", value), type,
                                  {kElementwiseElements})
                     : text.input(fmt::format("{}_{}", op.name, i), type, shape);
    arguments += ", ";
  }
  if (op.takes_list) arguments = fmt::format("[{0}{0}], ", arguments);
  text.output(op.name, fmt::format("{}({}{})", op.name, arguments, attribute_text(op, dtype)));
}

bool takes(const OpDef& op, DType dtype) {
  KernelText text;
  add_calls(text, op, dtype);
  try {
    text.parse("probe");
  } catch (const InputError&) {
    return false;
  }
  return true;
}

std::string_view group_of(const OpDef& op) {
  if (op.name == "cast" || op.name == "bitcast") return "casts";
  if (op.name == "take" || op.name == "pad" || op.kind == OpKind::indexing ||
      op.kind == OpKind::scan || op.kind == OpKind::selection) {
    return "indexing";
  }
  if (op.name == "matmul") return "reductions";
  if (op.kind == OpKind::elementwise) return "elementwise";
  if (op.kind == OpKind::reduction) return "reductions";
  return op.kind == OpKind::composite ? "composites" : "views";
}

}  // namespace

const std::vector<Graph>& reduction_examples() {
  static const std::vector<Graph> kernels = load("examples/reductions.kw");
  return kernels;
}

const std::vector<Graph>& benchmark_workloads() {
  static const std::vector<Graph> kernels = load("benchmarks/workloads.kw");
  return kernels;
}

const std::vector<Graph>& op_kernels() {
  static const std::vector<Graph> kernels = [] {
    std::map<std::string, KernelText> texts;
    for (const OpDef& op : builtin_ops().all()) {
      for (const DType dtype : all_dtypes()) {
        if (!takes(op, dtype)) continue;
        add_calls(texts[fmt::format("{}_{}", group_of(op), to_string(dtype))], op, dtype);
      }
    }
    std::vector<Graph> graphs;
    graphs.reserve(texts.size());
    for (const auto& [name, text] : texts) graphs.push_back(text.parse(name));
    return graphs;
  }();
  return kernels;
}

const std::vector<Graph>& awkwardly_named_kernels() {
  static const std::vector<Graph> kernels = load("tests/end_to_end/suites/awkward_names.kw");
  return kernels;
}

std::vector<std::string> names_of(const std::vector<Graph>& kernels) {
  std::vector<std::string> names(kernels.size());
  std::ranges::transform(kernels, names.begin(), &Graph::name);
  return names;
}

const Graph& find_kernel(const std::vector<Graph>& kernels, const std::string& name) {
  const auto found = std::ranges::find(kernels, name, &Graph::name);
  check(found != kernels.end(), "a kernel has that name");
  return *found;
}

}  // namespace kw::test
