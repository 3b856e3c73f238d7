#include "runtime/hip/hiprtc.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <mutex>
#include <utility>

#include "kernwright/error.h"

namespace kw {
namespace {

using Version = std::pair<int, int>;

struct Architecture {
  std::string_view name;
  Version since;
};

// hipRTC ends the process on an architecture that it does not know, so we must know first.
constexpr Architecture kArchitectures[] = {
    {"gfx900", {5, 0}},  {"gfx906", {5, 0}},  {"gfx908", {5, 0}},  {"gfx90a", {5, 0}},
    {"gfx942", {6, 0}},  {"gfx950", {7, 0}},  {"gfx1030", {5, 0}}, {"gfx1031", {5, 0}},
    {"gfx1032", {5, 0}}, {"gfx1100", {5, 5}}, {"gfx1101", {5, 5}}, {"gfx1102", {5, 5}},
    {"gfx1150", {6, 3}}, {"gfx1151", {6, 3}}, {"gfx1200", {6, 3}}, {"gfx1201", {6, 3}},
};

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
  explicit Hiprtc(const std::string& path) : Rtc(path, "hiprtc"), version_(version_in_name(path)) {}

  std::string version() const override {
    return fmt::format("hipRTC {}.{}", version_.first, version_.second);
  }

  void require_architecture(const std::string& arch) const override {
    const auto* found = std::ranges::find(kArchitectures, arch, &Architecture::name);
    if (found == std::end(kArchitectures)) {
      throw UnavailableError(fmt::format("{} is not known to compile for {}", version(), arch));
    }
    if (version_ < found->since) {
      throw UnavailableError(fmt::format("{} cannot compile for {}, which needs {}.{} or later",
                                         version(), arch, found->since.first, found->since.second));
    }
  }

  RtcOutput compile(const std::string& source, std::vector<std::string> options) const override {
    // Recent versions take a global lock themselves; the older ones need it.
    const std::lock_guard lock(mutex_);
    // hipRTC's own search path does not count in a program that wraps `dlopen`, as sanitizers do.
    load_beside(library().path(),
                version_ < Version{6, 4} ? "libamd_comgr.so.2" : "libamd_comgr.so.3");
    return run(source, "kernel.hip", options, "Code");
  }

 private:
  Version version_;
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
