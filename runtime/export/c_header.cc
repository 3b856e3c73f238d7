#include "runtime/export/c_header.h"

#include <fmt/core.h>

#include "ir/dtype.h"
#include "runtime/export/export_object.h"
#include "runtime/export/interface.h"

namespace kw {
namespace {

constexpr std::string_view kHeader = R"({mark} for {arch}. Link {name}.o and {library}. */
#ifndef KW_EXPORT_{name}_H
#define KW_EXPORT_{name}_H

#ifdef __cplusplus
extern "C" {{
#endif

/* Each `int` function returns zero, or a {status}. */

/* The code on one GPU, with {scratch} bytes of scratch memory.{sharing} */
typedef struct {name}_handle {{
  void* slots[{slots}];
}} {name}_handle;

/* Loads it {where}. */
int {name}_load({name}_handle* handle);

/* The scratch memory that a call needs. */
unsigned long long {name}_workspace_bytes({sizes});

/* Enqueues the work and returns. Each pointer is to the start of a tensor's storage on the device,
   aligned to 16 bytes. What is written overlaps no other tensor. */
int {name}_launch_in(
    const {name}_handle* handle,
{parameters}    void* workspace /* on the device, with any contents */,
    unsigned long long workspace_bytes,
    void* stream /* a {stream}, or null */);

{launch}

/* Waits for the device, and frees what the handle holds. */
int {name}_unload({name}_handle* handle);

#ifdef __cplusplus
}}
#endif

#endif
)";

constexpr std::string_view kOwnLaunch = R"(/* The same in the handle's scratch memory. */
int {name}_launch(
    const {name}_handle* handle,
{parameters}    void* stream /* a {stream}, or null */);)";

/// For a type that C lacks, that of its bits.
std::string c_type(DType dtype) {
  if (dtype == DType::f32) return "float";
  if (dtype == DType::f64) return "double";
  const int bytes = size_of(dtype);
  const std::string width = bytes == 1   ? "char"
                            : bytes == 2 ? "short"
                            : bytes == 4 ? "int"
                                         : "long long";
  if (!is_signed_integer(dtype)) return "unsigned " + width;
  return bytes == 1 ? "signed char" : width;
}

/// Types that callers spell in several ways, such as int64_t or __half, are passed as `void*`.
std::string pointee(DType dtype) {
  const bool is_plain = dtype == DType::f64 || (dtype == compute_type(dtype) &&
                                                dtype != DType::boolean && size_of(dtype) < 8);
  return is_plain ? c_type(dtype) : "void";
}

/// The name is in a comment, since it may be a keyword or a macro in C.
std::string parameter(const Buffer& buffer, const std::string& description) {
  const std::string type =
      buffer.role == BufferRole::scalar
          ? c_type(buffer.dtype)
          : (buffer.role == BufferRole::input ? "const " : "") + pointee(buffer.dtype) + "*";
  return fmt::format("    {} /* {}: {} */,\n", type, buffer.name, description);
}

std::string type_text(const Node& node) {
  return std::string(to_string(node.type.dtype)) + format_extents(node.extents());
}

std::string size_parameter(const Size& size) {
  return fmt::format("    long long /* {}: from {} to {}{} */", size.name, size.lowest,
                     size.highest,
                     size.multiple == 1 ? "" : fmt::format(", a multiple of {}", size.multiple));
}

std::string describe(const Graph& graph, const Input& input, const Buffer& buffer) {
  const TensorType& type = graph.nodes[input.node].type;
  if (input.by_value) {
    return fmt::format("{}{}", to_string(type.dtype),
                       type.dtype == compute_type(type.dtype) ? "" : ", as bits");
  }
  std::string text = type_text(graph.nodes[input.node]);
  const auto [strides, offset] = layout_of(graph, input);
  if (strides != row_major_strides(graph.nodes[input.node].extents()))
    text += " strides=" + format_extents(strides);
  if (offset != 0) text += " offset=" + to_string(offset);
  return buffer.role == BufferRole::in_place ? text + ", updated in place" : text;
}

}  // namespace

std::string c_header(const Graph& graph, std::span<const Program> variants) {
  const Program& program = variants[0];
  std::string parameters;
  auto buffer = program.buffers.begin();
  for (const Input& input : graph.inputs) {
    parameters += parameter(*buffer, describe(graph, input, *buffer));
    ++buffer;
  }
  for (const Output& output : graph.outputs) {
    if (output.into) continue;
    parameters += parameter(*buffer++, type_text(graph.nodes[output.node]) + ", written");
  }
  std::string sizes;
  for (const Size& size : graph.sizes) {
    parameters += size_parameter(size) + ",\n";
    sizes += (sizes.empty() ? "\n" : ",\n") + size_parameter(size);
  }
  const std::optional<std::size_t> own = own_workspace_bytes(variants);
  const std::size_t scratch = own.value_or(0);
  const bool cuda = program.target.dialect == Dialect::cuda;
  const char* const stream = cuda ? "CUstream" : "hipStream_t";
  const std::string launch =
      own ? fmt::format(kOwnLaunch, fmt::arg("name", program.name),
                        fmt::arg("parameters", parameters), fmt::arg("stream", stream))
          : "/* The largest sizes need too much scratch memory for a handle to hold it. */";
  return fmt::format(
      kHeader, fmt::arg("mark", kCHeaderMark), fmt::arg("arch", program.target.arch),
      fmt::arg("name", program.name), fmt::arg("library", cuda ? "-lcuda" : "-lamdhip64"),
      fmt::arg("status", cuda ? "CUresult" : "hipError_t"), fmt::arg("scratch", scratch),
      fmt::arg("sharing",
               scratch == 0
                   ? ""
                   : " Calls that may run at the same\n   time need a handle or a workspace each."),
      fmt::arg("slots", handle_slots(variants)),
      fmt::arg("where", cuda ? "into the current context, which the other calls need too"
                             : "on the current device, which the other calls need too"),
      fmt::arg("parameters", parameters), fmt::arg("stream", stream), fmt::arg("launch", launch),
      fmt::arg("sizes", sizes.empty() ? "void" : sizes));
}

}  // namespace kw
