#include "runtime/compile/hiprtc.h"

#include <fmt/core.h>

#include <charconv>
#include <mutex>
#include <set>
#include <utility>

#include "kernwright/error.h"

namespace kw {
namespace {

using Version = std::pair<int, int>;

/// `hiprtcVersion` does not give the release, but the file's name does: libhiprtc.so.6.3.42134.
Version version_in_name(std::string_view path) {
  Version version;
  const std::size_t suffix = path.rfind(".so.");
  if (suffix == std::string_view::npos) return version;
  const char* end = path.data() + path.size();
  const char* dot = std::from_chars(path.data() + suffix + 4, end, version.first).ptr;
  if (dot != end) std::from_chars(dot + 1, end, version.second);
  return version;
}

class Hiprtc final : public Rtc {
 public:
  explicit Hiprtc(const std::string& path) : Rtc(path, "hiprtc"), version_(version_in_name(path)) {
    const char* name = version_ < Version{6, 4} ? "libamd_comgr.so.2" : "libamd_comgr.so.3";
    // hipRTC's own search path does not count in a program that wraps `dlopen`, as sanitizers do.
    load_beside(path, name);
    const SharedLibrary comgr(name);
    int (*count_isas)(std::size_t*) = comgr.require("amd_comgr_get_isa_count");
    int (*name_isa)(std::size_t, const char**) = comgr.require("amd_comgr_get_isa_name");
    std::size_t count = 0;
    count_isas(&count);
    for (std::size_t index = 0; index < count; ++index) {
      const char* isa = nullptr;
      if (name_isa(index, &isa) == 0) isas_.emplace(isa);
    }
  }

  std::string version() const override {
    return fmt::format("hipRTC {}.{}", version_.first, version_.second);
  }

  // hipRTC ends the process on an architecture that comgr, its compiler, does not list.
  void require_architecture(const std::string& arch) const override {
    if (isas_.contains("amdgcn-amd-amdhsa--" + arch)) return;
    throw UnavailableError(
        fmt::format("{} cannot compile for {}; set KW_HIP_ROOT to a later ROCm", version(), arch));
  }

  RtcOutput compile(const std::string& source, std::vector<std::string> options,
                    const std::string& file_name) const override {
    // Recent versions take a global lock themselves; the older ones need it.
    const std::lock_guard lock(mutex_);
    return run(source, file_name.c_str(), options, "Code");
  }

 private:
  Version version_;
  std::set<std::string> isas_;
  mutable std::mutex mutex_;
};

}  // namespace

std::string find_hiprtc() {
  // Early in HIP 5, hipRTC was a part of the runtime library.
  return find_vendor_library(
      Dialect::hip, "hipRTC",
      {"libhiprtc.so.7", "libhiprtc.so.6", "libhiprtc.so.5", "libamdhip64.so.5"});
}

const Rtc& load_hiprtc(const std::string& path) { return load_once<Hiprtc>(path); }

std::vector<std::string> hiprtc_options(const Target& target, const CompileOptions& options) {
  if (options.ptx) throw InputError("PTX is for CUDA targets, and " + target.arch + " is not one");
  return {"--gpu-architecture=" + target.arch, "-std=c++17", "-O3",
          options.math == MathMode::strict ? "-ffp-contract=off" : "-ffp-contract=fast"};
}

}  // namespace kw
