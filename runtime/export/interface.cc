#include "runtime/export/interface.h"

#include <fmt/core.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/raw_ostream.h>

#include <algorithm>

#include "runtime/device/launch_checks.h"
#include "runtime/launch/extent_writer.h"
#include "runtime/launch/workspace.h"

namespace kw {
namespace {

constexpr std::size_t kMostOwnBytesWithSizes = std::size_t{256} << 20;

/// They list their parameters for launcher.c.
constexpr std::string_view kFunctions = R"(
declare i32 @launch_with(ptr, ptr, ptr, ptr)
declare i32 @launch_in_with(ptr, ptr, ptr, ptr, i64, ptr)
declare i64 @workspace_with(ptr, ptr)

define i32 @handle_launch(ptr %handle, {parameters}ptr %stream) nounwind {{
{room}{slots}  %status = call i32 @launch_with(ptr %handle, ptr %buffers, ptr %sizes, ptr %stream)
  ret i32 %status
}}

define i32 @handle_launch_in(ptr %handle, {parameters}ptr %workspace, i64 %bytes, ptr %stream) nounwind {{
{room}{slots}  %status = call i32 @launch_in_with(ptr %handle, ptr %buffers, ptr %sizes, ptr %workspace, i64 %bytes, ptr %stream)
  ret i32 %status
}}

define i64 @handle_workspace_bytes({sizes}) nounwind {{
{room}  %bytes = call i64 @workspace_with(ptr %buffers, ptr %sizes)
  ret i64 %bytes
}}
)";

/// With a zero after it, as a symbol and PTX need.
std::string bytes_constant(std::string_view name, std::string_view bytes) {
  std::string escaped;
  llvm::raw_string_ostream out(escaped);
  llvm::printEscapedString(bytes, out);
  return fmt::format("@program_{} = constant [{} x i8] c\"{}\\00\", align 16\n", name,
                     bytes.size() + 1, escaped);
}

std::string array_of(std::string_view name, std::string_view type,
                     const std::vector<std::string>& items) {
  std::string list;
  for (const std::string& item : items)
    list += fmt::format("{}{} {}", list.empty() ? "" : ", ", type, item);
  return fmt::format("@{} = constant [{} x {}] [{}]\n", name, items.size(), type, list);
}

std::string kernel_constants(std::span<const Program> variants) {
  std::string text;
  std::vector<std::string> kernels;
  for (const std::string& symbol : exported_kernels(variants)) {
    std::uint32_t shared_bytes = 0;
    bool has_large_clusters = false;
    for (const Program& variant : variants) {
      for (const Launch& launch : variant.launches) {
        if (launch.kernel != symbol) continue;
        shared_bytes = std::max(shared_bytes, launch.dynamic_shared_bytes);
        has_large_clusters |= launch.cluster.volume() > kPortableClusterBlocks;
      }
    }
    const std::string name = fmt::format("symbol{}", kernels.size());
    text += bytes_constant(name, symbol);
    kernels.push_back(fmt::format("{{ ptr @program_{}, i32 {}, i32 {:d} }}", name, shared_bytes,
                                  has_large_clusters));
  }
  return text + array_of("program_kernels", "{ ptr, i32, i32 }", kernels) +
         fmt::format("@program_kernel_count = constant i64 {}\n", kernels.size());
}

/// Defines `@variantN`, a Variant of launcher.c.
std::string variant_text(const Program& variant, std::size_t index) {
  std::vector<std::string> buffers;
  ExtentWriter sizes(variant.sizes);
  std::string stores;
  for (const Buffer& buffer : variant.buffers) {
    if (!buffer.is_argument()) {
      const std::string bytes = sizes.value_of(buffer.extent() * size_of(buffer.dtype));
      const std::string slot =
          sizes.define(fmt::format("getelementptr ptr, ptr %buffers, i64 {}", buffers.size()));
      stores += fmt::format("  store i64 {}, ptr {}\n", bytes, slot);
    }
    const bool is_checked =
        buffer.is_argument() && buffer.role != BufferRole::scalar && buffer.elements != 0;
    const int role = buffer.is_argument() ? 0 : buffer.role == BufferRole::zeroed ? 1 : 2;
    buffers.push_back(fmt::format("{{ i64 {}, i64 {} }}", is_checked ? buffer.alignment : 0, role));
  }
  return array_of(fmt::format("buffers{}", index), "{ i64, i64 }", buffers) +
         fmt::format(
             "declare i32 @{1}(ptr, i64, ptr)\n"
             "define void @measure{0}(ptr %sizes, ptr %buffers) nounwind {{\n{2}{3}  ret void\n}}\n"
             "@variant{0} = constant {{ ptr, ptr, ptr, i64 }} {{ ptr @{1}, ptr @measure{0}, "
             "ptr @buffers{0}, i64 {4} }}\n",
             index, variant_entry(index), sizes.instructions(), stores, buffers.size());
}

/// The variants and their guards, as the tables that launcher.c picks from.
std::string guard_constants(std::span<const Program> variants) {
  std::vector<std::string> addresses;
  std::vector<std::string> tests;
  for (std::size_t index = 0; index < variants.size(); ++index) {
    addresses.push_back(fmt::format("@variant{}", index));
    for (std::size_t i = 0; i < variants[index].sizes.size(); ++i) {
      const Size& size = variants[index].sizes[i];
      std::size_t next = index;
      while (next < variants.size() && variants[next].sizes[i] == size) ++next;
      tests.push_back(fmt::format("{{ i64 {}, i64 {}, i64 {}, i64 {} }}", size.lowest, size.highest,
                                  size.multiple, next));
    }
  }
  return array_of("program_variants", "ptr", addresses) +
         array_of("program_tests", "{ i64, i64, i64, i64 }", tests) +
         fmt::format("@program_variant_count = constant i64 {}\n", variants.size());
}

std::string value_type(DType dtype) {
  if (dtype == DType::f32) return "float";
  return dtype == DType::f64 ? "double" : fmt::format("i{}", 8 * size_of(dtype));
}

std::string caller_functions(std::span<const Program> variants) {
  const Program& program = variants[0];
  std::string parameters;
  std::string slots;
  for (std::size_t i = 0; i < program.buffers.size(); ++i) {
    const Buffer& buffer = program.buffers[i];
    if (!buffer.is_argument()) continue;
    if (buffer.role == BufferRole::scalar) {
      parameters += fmt::format("{} %value{}, ", value_type(buffer.dtype), i);
      slots += fmt::format("  %pointer{0} = alloca {1}\n  store {1} %value{0}, ptr %pointer{0}\n",
                           i, value_type(buffer.dtype));
    } else {
      parameters += fmt::format("ptr %pointer{}, ", i);
    }
    slots += fmt::format(
        "  %slot{0} = getelementptr ptr, ptr %buffers, i64 {0}\n"
        "  store ptr %pointer{0}, ptr %slot{0}\n",
        i);
  }
  std::size_t most_buffers = 0;
  for (const Program& variant : variants)
    most_buffers = std::max(most_buffers, variant.buffers.size());
  std::string room = fmt::format("  %buffers = alloca [{} x ptr]\n  %sizes = alloca [{} x i64]\n",
                                 most_buffers + 1, program.sizes.size());
  std::string sizes;
  for (std::size_t i = 0; i < program.sizes.size(); ++i) {
    sizes += fmt::format("{}i64 %size{}", i == 0 ? "" : ", ", i);
    room += fmt::format(
        "  %place{0} = getelementptr i64, ptr %sizes, i64 {0}\n"
        "  store i64 %size{0}, ptr %place{0}\n",
        i);
  }
  return fmt::format(kFunctions,
                     fmt::arg("parameters", parameters + sizes + (sizes.empty() ? "" : ", ")),
                     fmt::arg("sizes", sizes), fmt::arg("room", room), fmt::arg("slots", slots));
}

}  // namespace

std::vector<std::string> exported_kernels(std::span<const Program> variants) {
  std::vector<std::string> symbols;
  for (const Program& variant : variants) {
    for (std::string& symbol : launched_kernels(variant)) {
      if (std::ranges::count(symbols, symbol) == 0) symbols.push_back(std::move(symbol));
    }
  }
  return symbols;
}

std::optional<std::size_t> own_workspace_bytes(std::span<const Program> variants) {
  std::size_t most = 0;
  for (const Program& variant : variants) {
    std::vector<std::size_t> bytes;
    for (const Buffer& buffer : variant.buffers) {
      if (!buffer.is_argument()) bytes.push_back((buffer.extent() * size_of(buffer.dtype)).most());
    }
    most = std::max(most, ScratchNeeds{{}, bytes}.workspace_bytes());
  }
  if (!variants[0].sizes.empty() && most > kMostOwnBytesWithSizes) return {};
  return most;
}

std::string variant_entry(std::size_t index) { return fmt::format("run{}", index); }

std::string interface_text(std::span<const Program> variants, std::string_view image) {
  std::string text = bytes_constant("image", image) + kernel_constants(variants);
  text +=
      fmt::format("@program_size_count = constant i64 {}\n@program_own_bytes = constant i64 {}\n",
                  variants[0].sizes.size(), own_workspace_bytes(variants).value_or(0));
  for (std::size_t i = 0; i < variants.size(); ++i) text += variant_text(variants[i], i);
  return text + guard_constants(variants) + caller_functions(variants);
}

}  // namespace kw
