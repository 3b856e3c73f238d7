#include "runtime/compile/hip_headers.h"

#include <llvm/Support/FileSystem.h>

#include "kernwright/error.h"
#include "runtime/device/vendor_library.h"

namespace kw {

std::optional<HiprtcHeader> find_hiprtc_header() {
  try {
    const std::string path = find_vendor_library(
        Dialect::hip, "hipRTC's header",
        {"libhiprtc-builtins.so.7", "libhiprtc-builtins.so.6", "libhiprtc-builtins.so.5"});
    const auto& library = load_once<SharedLibrary>(path);
    const auto* text = static_cast<const char*>(library.require("__hipRTC_header").value);
    const auto* size = static_cast<const unsigned*>(library.require("__hipRTC_header_size").value);
    return HiprtcHeader{{text, *size}, file_fingerprint(path)};
  } catch (const UnavailableError&) {
    return std::nullopt;
  }
}

std::optional<std::string> find_hip_headers() {
  std::vector<std::string> roots = vendor_roots(Dialect::hip);
  std::erase(roots, "/usr");
  roots.insert(roots.end(), {built_hip_headers(), "/usr"});
  for (const std::string& root : roots) {
    if (!root.empty() && llvm::sys::fs::exists(root + "/include/hip/hip_runtime.h")) return root;
  }
  return std::nullopt;
}

}  // namespace kw
