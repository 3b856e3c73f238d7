#include "ir/implementation.h"

#include <fmt/core.h>

#include "support/check.h"
#include "support/files.h"

namespace kw {
namespace {

std::string format_extents(const Dim3& dim) {
  if (dim.z != 1) return format_list(IntList{dim.x, dim.y, dim.z});
  return format_list(dim.y != 1 ? IntList{dim.x, dim.y} : IntList{dim.x});
}

std::string format_launch(const Launch& launch, const std::vector<Buffer>& buffers) {
  std::string arguments;
  for (const Argument& argument : launch.arguments) {
    if (!arguments.empty()) arguments += ", ";
    if (const auto* scalar = std::get_if<Scalar>(&argument)) {
      arguments += fmt::format("{}({})", to_string(scalar->dtype), to_string(*scalar));
    } else {
      arguments += buffers[std::get<BufferArgument>(argument).index].name;
    }
  }
  std::string text =
      fmt::format("  launch {}({}) grid={} block={}", quote(launch.kernel), arguments,
                  format_extents(launch.grid), format_extents(launch.block));
  if (launch.dynamic_shared_bytes != 0)
    text += fmt::format(" shared={}", launch.dynamic_shared_bytes);
  if (launch.cluster != Dim3{}) text += " cluster=" + format_extents(launch.cluster);
  return text + '\n';
}

}  // namespace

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
  if (numerics.math == MathMode::fast) text += " math=fast";
  return text.empty() ? text : "  assume" + text + '\n';
}

std::string implementation_text(const Graph& graph) {
  const auto& [source, buffers, launches, numerics] = *graph.implementation;
  std::string text = fmt::format("implement {} from {} {{\n", graph.name, quote(source.path));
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
