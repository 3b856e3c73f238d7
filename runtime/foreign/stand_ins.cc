#include "runtime/foreign/stand_ins.h"

#include <llvm/ADT/StringRef.h>

#include <algorithm>
#include <span>

#include "support/embedded_file.h"

namespace kw {
std::span<const EmbeddedFile> foreign_headers();
}

namespace kw::foreign {
namespace {

/// All that these give to device code is predefined by hipRTC.
constexpr std::string_view kRuntimeHeaders[] = {"cuda.h",
                                                "cuda_runtime.h",
                                                "cuda_runtime_api.h",
                                                "device_launch_parameters.h",
                                                "device_functions.h",
                                                "cuda_profiler_api.h",
                                                "hip/hip_runtime.h",
                                                "hip/hip_runtime_api.h",
                                                "hip/hip_fp16.h",
                                                "hip/hip_bfloat16.h",
                                                "hip/hip_cooperative_groups.h",
                                                "vector_types.h",
                                                "vector_functions.h"};

constexpr std::string_view kCHeaders[] = {
    "assert.h", "float.h", "inttypes.h", "limits.h", "math.h", "stdbool.h", "stddef.h",
    "stdint.h", "stdio.h", "stdlib.h",   "string.h", "time.h", "unistd.h",  "sys/time.h"};

bool is_standard(std::string_view header) {
  return header.find_first_of("./") == std::string_view::npos ||
         std::ranges::count(kCHeaders, header) != 0;
}

}  // namespace

std::vector<std::string_view> stand_ins_identity() {
  std::vector<std::string_view> parts;
  for (const EmbeddedFile& header : foreign_headers()) parts.push_back(header.text);
  return parts;
}

StandIns write_stand_ins(const SourceTree& tree, const CompilerFolder& folder,
                         StandardLibrary library) {
  const auto first = [&](std::string_view name, std::string_view text) {
    folder.write("first/" + std::string(name), text);
  };
  const bool own = library == StandardLibrary::stand_in;
  const std::string standard = own ? "#include <kw_std.h>\n"
                                   : "#include <cassert>\n#include <cfloat>\n#include <climits>\n"
                                     "#include <cmath>\n#include <cstdint>\n#include <cstdlib>\n";
  for (const EmbeddedFile& header : foreign_headers())
    first(header.name.substr(header.name.rfind('/') + 1), header.text);
  for (const std::string_view header : kRuntimeHeaders) first(header, "");
  if (own) {
    for (const std::string_view header : kCHeaders) first(header, "");
  }
  folder.write("last/.empty", "");
  for (const std::string& header : tree.system_headers()) {
    if (header.find("..") == std::string::npos) folder.write("last/" + header, "");
  }
  // Source that is written for NVRTC includes nothing, and may define these names itself.
  const bool bare = own && !tree.includes_outside();
  return {folder.path("first"), folder.path("last"),
          bare ? "#include <kw_numbers.h>\n" : standard + "#include <kw_runtime.h>\n"};
}

bool lacks_declaration(std::string_view log) {
  const llvm::StringRef error = llvm::StringRef(log).split("error: ").second.split('\n').first;
  return std::ranges::any_of(
      std::initializer_list<const char*>{"undeclared identifier", "unknown type name",
                                         "template named", "member named", "type named",
                                         "namespace name", "is undefined", "has no member",
                                         "must be a class or namespace"},
      [&](const char* cause) { return error.contains(cause); });
}

std::vector<std::string> library_headers(const SourceTree& tree) {
  std::vector<std::string> headers;
  for (const std::string& header : tree.system_headers()) {
    if (!is_standard(header) && std::ranges::count(kRuntimeHeaders, header) == 0)
      headers.push_back(header);
  }
  return headers;
}

}  // namespace kw::foreign
