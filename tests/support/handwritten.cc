#include "tests/support/handwritten.h"

#include <fmt/core.h>

#include "codegen/emit/prelude.h"
#include "ir/dtype.h"

namespace kw::test {
namespace {

std::string element_type(DType dtype) {
  if (dtype == DType::f32) return "float";
  if (dtype == DType::f64) return "double";
  if (!is_integer(dtype)) return fmt::format("kw_{}", to_string(dtype));
  const int width = size_of(dtype);
  return fmt::format("{} {}", is_signed_integer(dtype) ? "signed" : "unsigned",
                     width == 1   ? "char"
                     : width == 2 ? "short"
                     : width == 4 ? "int"
                                  : "long long");
}

}  // namespace

Program handwritten(const Graph& graph, const Target& target, const std::string& body,
                    std::uint32_t blocks, std::uint32_t threads) {
  Program program{.name = graph.name, .target = target};
  for (const Input& input : graph.inputs) {
    const Node& node = graph.nodes[input.node];
    program.buffers.push_back(
        {node.name, BufferRole::input, node.type.dtype, storage_elements(graph, input)});
  }
  for (const Output& output : graph.outputs) {
    const TensorType& type = graph.nodes[output.node].type;
    program.buffers.push_back(
        {output.name, BufferRole::output, type.dtype, element_count(type.shape)});
  }
  Launch launch{.kernel = "handwritten", .grid = {blocks}, .block = {threads}};
  std::string parameters;
  for (std::uint32_t i = 0; i < program.buffers.size(); ++i) {
    const Buffer& buffer = program.buffers[i];
    parameters +=
        fmt::format("{}{}* {}", i == 0 ? "" : ", ", element_type(buffer.dtype), buffer.name);
    launch.arguments.emplace_back(BufferArgument{i});
  }
  const std::string kernel = fmt::format(
      "extern \"C\" __global__ void handwritten({}) {{\n"
      "const int i = blockIdx.x * blockDim.x + threadIdx.x;\n"
      "const float inf = __uint_as_float(0x7f800000u);\n{}\n}}\n",
      parameters, body);
  program.source = prelude_for(kernel, target) + kernel;
  program.launches.push_back(std::move(launch));
  return program;
}

}  // namespace kw::test
