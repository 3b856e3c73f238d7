#pragma once

#include <algorithm>
#include <array>
#include <string_view>

namespace kw::emulator {

/// Whether the path is that of a compiler's or a toolkit's header, which findings do not name.
inline bool is_system_header(std::string_view path) {
  constexpr std::array kFolders = {"/include/c++/",     "/lib/clang/",      "/usr/include/",
                                   "-linux/include/",   "/local/cuda",      "/opt/cuda",
                                   "/bin/../",          "/nvidia/cu",       "/include/cccl/",
                                   "/triton/language/", "/hip/amd_detail/", "/include/rocprim/",
                                   "/include/hipcub/"};
  return std::ranges::any_of(kFolders,
                             [&](const char* folder) { return path.find(folder) != path.npos; });
}

}  // namespace kw::emulator
