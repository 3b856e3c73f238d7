#include "ir/implementation.h"

#include <fmt/format.h>

#include "ir/signature.h"
#include "ir/tensor_map.h"
#include "support/check.h"
#include "support/compiler_options.h"
#include "support/files.h"

namespace kw {
namespace {

std::string format_extents(const Dim3& dim) {
  if (dim.z != 1) return format_list(IntList{dim.x, dim.y, dim.z});
  return format_list(dim.y != 1 ? IntList{dim.x, dim.y} : IntList{dim.x});
}

std::string format_arguments(const std::vector<Argument>& arguments,
                             const std::vector<Buffer>& buffers) {
  std::string text;
  for (const Argument& argument : arguments) {
    text += (text.empty() ? "" : ", ") + argument_text(argument, buffers);
  }
  return text;
}

std::string format_call(const Launch& call, const std::vector<Buffer>& buffers) {
  std::vector<std::string> arguments;
  arguments.reserve(call.arguments.size() + 1);
  for (const Argument& argument : call.arguments)
    arguments.push_back(argument_text(argument, buffers));
  if (call.stream_at) arguments.insert(arguments.begin() + *call.stream_at, "stream");
  return fmt::format("  call {}({})\n", quote(call.kernel), fmt::join(arguments, ", "));
}

std::string format_launch(const Launch& launch, const std::vector<Buffer>& buffers) {
  if (launch.is_call) return format_call(launch, buffers);
  std::string text = fmt::format("  launch {}({}) grid={} block={}", quote(launch.kernel),
                                 format_arguments(launch.arguments, buffers),
                                 format_extents(launch.grid), format_extents(launch.block));
  if (launch.dynamic_shared_bytes != 0)
    text += fmt::format(" shared={}", launch.dynamic_shared_bytes);
  if (launch.cluster != Dim3{}) text += " cluster=" + format_extents(launch.cluster);
  if (launch.dependence == Dependence::overlapped) text += " overlap=true";
  if (launch.cooperative) text += " cooperative=true";
  return text + '\n';
}

}  // namespace

std::string argument_text(const Argument& argument, const std::vector<Buffer>& buffers) {
  if (const auto* scalar = std::get_if<Scalar>(&argument)) {
    return fmt::format("{}({})", to_string(scalar->dtype), to_string(*scalar));
  }
  if (const auto* structure = std::get_if<StructArgument>(&argument)) {
    if (structure->is_tensor_map) {
      return fmt::format("tensor_map({}{})", argument_text(structure->members[0], buffers),
                         tensor_map_options(tensor_map_of(*structure)));
    }
    return '{' + format_arguments(structure->members, buffers) + '}';
  }
  const auto& [index, offset] = std::get<BufferArgument>(argument);
  return buffers[index].name + (offset != 0 ? fmt::format(" + {}", offset) : "");
}

Program foreign_program(const Graph& graph, const Target& target) {
  check(graph.implementation != nullptr, "a foreign program has an implementation");
  const auto& [source, buffers, launches, numerics] = *graph.implementation;
  return {.name = graph.name,
          .target = target,
          .source = source.contents
                        ? *source.contents
                        : located_at(source.location,
                                     [&] { return read_file(graph.implementation->source.path); }),
          .buffers = buffers,
          .launches = launches,
          .numerics = numerics,
          .foreign = source};
}

std::optional<Dialect> required_dialect(const Program& program) {
  if (!program.foreign) return std::nullopt;
  if (program.foreign->is_compiled()) return Dialect::cuda;
  const auto mentions = [&](std::string_view header) {
    return program.source.find(header) != std::string::npos;
  };
  const bool hip = program.foreign->path.ends_with(".hip") ||
                   (mentions("hip/hip_runtime.h") && !mentions("cuda_runtime.h"));
  return hip ? std::optional(Dialect::hip) : std::nullopt;
}

std::string assumptions_text(const Numerics& numerics) {
  std::string text;
  if (numerics.depth != 0) text += fmt::format(" depth={}", numerics.depth);
  if (numerics.rescales != 0) text += fmt::format(" rescales={}", numerics.rescales);
  if (numerics.accumulator) text += fmt::format(" accumulate={}", to_string(*numerics.accumulator));
  if (numerics.accumulator_bits != 0)
    text += fmt::format(" accumulate_bits={}", numerics.accumulator_bits);
  if (numerics.operands != OperandPrecision::exact)
    text += fmt::format(" operands={}", kOperandPrecisions[static_cast<int>(numerics.operands)]);
  if (numerics.math == MathMode::fast) text += " math=fast";
  if (numerics.any_ties) text += " ties=any";
  if (numerics.exact_casts) text += " casts=exact";
  if (numerics.rtol != 0) text += fmt::format(" rtol={}", numerics.rtol);
  if (numerics.atol != 0) text += fmt::format(" atol={}", numerics.atol);
  return text.empty() ? text : "  assume" + text + '\n';
}

std::string implementation_text(const Graph& graph) {
  const auto& [source, buffers, launches, numerics] = *graph.implementation;
  std::string text = fmt::format("implement {} from {}", graph.name, quote(source.path));
  for (const std::string& path : source.more_paths) text += ", " + quote(path);
  text += " {\n";
  if (source.build) text += "  build " + quote(*source.build) + '\n';
  if (!source.options.empty()) text += "  options " + quote(join_words(source.options)) + '\n';
  for (const Macro& macro : source.macros) {
    const auto* dtype = std::get_if<DType>(&macro.value);
    text += fmt::format("  define {} = {}\n", macro.name,
                        dtype != nullptr ? std::string(to_string(*dtype))
                                         : quote(std::get<std::string>(macro.value)));
  }
  for (const std::string& folder : source.include_folders)
    text += "  include " + quote(folder) + '\n';
  text += assumptions_text(numerics);
  for (const Buffer& buffer : buffers) {
    if (buffer.role == BufferRole::scratch) {
      text += fmt::format("  buffer {}: {}[{}]\n", buffer.name, to_string(buffer.dtype),
                          buffer.elements);
    }
    if (buffer.fill) text += fmt::format("  fill {} = {}\n", buffer.name, to_string(*buffer.fill));
  }
  const std::vector<std::size_t> outputs = output_buffers(graph);
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    if (const auto& from = buffers[outputs[i]].copied_from) {
      text += fmt::format("  result {} from {} offset={}\n", graph.outputs[i].name,
                          buffers[from->index].name, from->offset);
    }
  }
  for (const Launch& launch : launches) text += format_launch(launch, buffers);
  return text + "}\n";
}

std::string quote(std::string_view text) {
  std::string quoted = "\"";
  for (const char c : text) {
    if (static_cast<unsigned char>(c) < ' ' && c != '\t') {
      throw InputError(fmt::format("'{}' holds a line break or another control character", text));
    }
    if (c == '"' || c == '\\') quoted += '\\';
    quoted += c;
  }
  return quoted + '"';
}

}  // namespace kw
