#include "harness/oracle/tensor_files/tensor_files.h"

#include <fmt/core.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/MemoryBuffer.h>

#include <algorithm>
#include <functional>

#include "harness/device/memory_needs.h"
#include "harness/oracle/tensor_files/npy.h"
#include "harness/oracle/tensor_files/safetensors.h"
#include "ir/size_solver.h"
#include "ir/sizes.h"
#include "ops/registry.h"
#include "runtime/device/system_memory.h"
#include "support/files.h"
#include "support/folders.h"

namespace kw {
namespace {

bool is_safetensors(const std::string& path) { return path.ends_with(".safetensors"); }

std::string npy_path(const std::string& folder, const std::string& name) {
  return fmt::format("{}{}{}.npy", folder, folder.ends_with('/') ? "" : "/", name);
}

std::vector<std::string> input_names(const Graph& graph) {
  std::vector<std::string> names;
  names.reserve(graph.inputs.size());
  for (const Input& input : graph.inputs) names.push_back(graph.nodes[input.node].name);
  return names;
}

std::vector<std::string> output_names(const Graph& graph) {
  std::vector<std::string> names;
  names.reserve(graph.outputs.size());
  for (const Output& output : graph.outputs) names.push_back(output.name);
  return names;
}

constexpr FileKind kNpyFile{
    "a .npy file",
    [](const std::string&, std::string_view head) { return head.starts_with("\x93NUMPY"); }, true};
/// Its JSON header follows a length of 8 bytes, which are no text.
constexpr FileKind kSafetensorsFile{
    "a .safetensors file",
    [](const std::string&, std::string_view head) {
      return head.substr(0, 9).find(std::string_view("\0\0\0\0{", 5)) != head.npos;
    },
    true};

std::vector<Destination> files_of(std::span<const std::string> names, const std::string& path) {
  if (path.empty()) return {};
  if (is_safetensors(path)) return {{path, kSafetensorsFile}};
  std::vector<Destination> files;
  for (const std::string& name : names) files.push_back({npy_path(path, name), kNpyFile});
  return files;
}

/// Mapped where possible, so that only the tensors that are used are read from a checkpoint.
std::unique_ptr<llvm::MemoryBuffer> open_contents(const std::string& path) {
  if (!llvm::sys::fs::is_regular_file(path)) {
    return llvm::MemoryBuffer::getMemBufferCopy(read_file(path));
  }
  auto mapped = llvm::MemoryBuffer::getFile(path, /*IsText=*/false,
                                            /*RequiresNullTerminator=*/false);
  if (!mapped) {
    throw InputError(fmt::format("cannot read '{}': {}", path, mapped.getError().message()));
  }
  return std::move(*mapped);
}

/// Gives the file's name to an InputError of `use`.
template <class Use>
void with_contents(const std::string& path, Use use) {
  const auto contents = open_contents(path);
  try {
    use(contents->getBuffer());
  } catch (const InputError& error) {
    throw InputError(fmt::format("cannot use '{}': {}", path, error.what()));
  }
}

HostTensor load_input(const Graph& graph, const Input& input, const StoredTensor& stored) {
  const Node& node = graph.nodes[input.node];
  if (stored.type != node.type) {
    throw InputError(fmt::format("the input '{}' must be {}, but the file holds {}", node.name,
                                 to_string(node.type), to_string(stored.type)));
  }
  HostTensor tensor(graph, input);
  try {
    load_into(tensor, stored);
  } catch (const InputError& error) {
    throw InputError(fmt::format("the input '{}': {}", node.name, error.what()));
  }
  return tensor;
}

HostTensor contiguous_copy(const HostTensor& tensor) {
  if (tensor.offset() == 0 && tensor.strides() == contiguous_strides(tensor.shape())) {
    return tensor.clone();
  }
  HostTensor copy(tensor.type());
  for (std::int64_t i = 0; i < copy.size(); ++i) copy.set(i, tensor.get(i));
  return copy;
}

void write_tensors(std::span<const std::string> names, std::span<const HostTensor> tensors,
                   const std::string& path) {
  if (is_safetensors(path)) {
    make_folder(parent_folder(path));
    write_safetensors(path, names, tensors);
    return;
  }
  make_folder(path);
  for (std::size_t i = 0; i < tensors.size(); ++i) write_npy(npy_path(path, names[i]), tensors[i]);
}

}  // namespace

std::vector<HostTensor> read_inputs(const Graph& graph, const std::string& path) {
  require_system_memory(input_bytes(graph), fmt::format("the inputs of '{}'", graph.name));
  std::vector<HostTensor> inputs;
  if (is_safetensors(path)) {
    with_contents(path, [&](std::string_view contents) {
      for (const StoredTensor& stored : parse_safetensors(contents, input_names(graph))) {
        inputs.push_back(load_input(graph, graph.inputs[inputs.size()], stored));
      }
    });
    return inputs;
  }
  if (llvm::sys::fs::is_regular_file(path)) {
    throw InputError(fmt::format(
        "cannot use '{}': inputs are a folder of NAME.npy files, or a .safetensors file", path));
  }
  for (const Input& input : graph.inputs) {
    const Node& node = graph.nodes[input.node];
    with_contents(npy_path(path, node.name), [&](std::string_view contents) {
      inputs.push_back(load_input(graph, input, parse_npy(contents, node.type.dtype)));
    });
  }
  return inputs;
}

Graph sized_by_files(const Graph& graph, const std::string& path) {
  if (graph.sizes.empty() || path.empty()) return graph;
  std::vector<Shape> shapes(graph.inputs.size());
  std::vector<SeenTensor> seen(shapes.size());
  for (std::size_t i = 0; i < shapes.size(); ++i) {
    const Node& node = graph.nodes[graph.inputs[i].node];
    const std::string file = is_safetensors(path) ? path : npy_path(path, node.name);
    if (!llvm::sys::fs::is_regular_file(file)) continue;
    with_contents(file, [&](std::string_view contents) {
      if (!is_safetensors(path)) {
        seen[i].shape = shapes[i] = parse_npy(contents, node.type.dtype).type.shape;
      } else if (std::ranges::count(safetensors_names(contents), node.name) != 0) {
        seen[i].shape = shapes[i] = parse_safetensors(contents, {&node.name, 1})[0].type.shape;
      }
    });
  }
  const SizeSolver solver(graph, /*by_strides=*/false);
  IntList values = values_of(graph.sizes);
  for (std::size_t i = 0; i < values.size(); ++i)
    values[i] = solver.solve(i, seen).value_or(values[i]);
  return at_values(graph, values, builtin_ops());
}

std::vector<std::optional<HostTensor>> read_some_inputs(const Graph& graph,
                                                        const std::string& path) {
  std::vector<std::string> stored;
  if (is_safetensors(path))
    with_contents(path, [&](std::string_view contents) { stored = safetensors_names(contents); });
  const auto is_there = [&](const Input& input) {
    const std::string& name = graph.nodes[input.node].name;
    return is_safetensors(path) ? std::ranges::count(stored, name) != 0
                                : llvm::sys::fs::exists(npy_path(path, name));
  };
  Graph part = graph;
  // With none there, reading all of them says what is wrong.
  if (std::ranges::any_of(graph.inputs, is_there))
    std::erase_if(part.inputs, std::not_fn(is_there));
  std::vector<HostTensor> tensors = read_inputs(part, path);
  std::vector<std::optional<HostTensor>> inputs(graph.inputs.size());
  for (std::size_t i = 0, next = 0; i < inputs.size() && next < tensors.size(); ++i) {
    if (graph.inputs[i].node == part.inputs[next].node) inputs[i] = std::move(tensors[next++]);
  }
  return inputs;
}

void write_outputs(const Graph& graph, std::span<const HostTensor> outputs,
                   const std::string& path) {
  write_tensors(output_names(graph), outputs, path);
}

void write_inputs(const Graph& graph, std::span<const HostTensor> inputs, const std::string& path) {
  std::vector<HostTensor> dense;
  for (const HostTensor& input : inputs) dense.push_back(contiguous_copy(input));
  write_tensors(input_names(graph), dense, path);
}

std::vector<Destination> input_files(const Graph& graph, const std::string& path) {
  return files_of(input_names(graph), path);
}

std::vector<Destination> output_files(const Graph& graph, const std::string& path) {
  return files_of(output_names(graph), path);
}

}  // namespace kw
