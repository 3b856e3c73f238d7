#include "runtime/compile/nvrtc.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <utility>

#include "kernwright/error.h"

namespace kw {
namespace {

constexpr std::string_view kPtxOption = "-arch=compute_";

class Nvrtc final : public Rtc {
 public:
  explicit Nvrtc(const std::string& path) : Rtc(path, "nvrtc") {
    int (*get_version)(int*, int*) = library().require("nvrtcVersion");
    int (*count_architectures)(int*) = library().require("nvrtcGetNumSupportedArchs");
    int (*list_architectures)(int*) = library().require("nvrtcGetSupportedArchs");
    int count = 0;
    get_version(&version_.first, &version_.second);
    count_architectures(&count);
    architectures_.resize(count);
    list_architectures(architectures_.data());

    load_beside(path, fmt::format("libnvrtc-builtins.so.{}.{}", version_.first, version_.second));
  }

  std::string version() const override {
    return fmt::format("NVRTC {}.{}", version_.first, version_.second);
  }

  void require_architecture(const std::string& arch) const override {
    std::string known;
    for (const int capability : architectures_) {
      const std::string name = fmt::format("sm_{}", capability);
      if (name == arch) return;
      known += (known.empty() ? "" : ", ") + name;
    }
    throw UnavailableError(
        fmt::format("{} cannot compile for {} (it knows {})", version(), arch, known));
  }

  RtcOutput compile(const std::string& source, std::vector<std::string> options,
                    const std::string& file_name) const override {
    if (version_ >= std::pair(12, 4)) {
      // The stack limit belongs to the process, and other threads may be compiling.
      options.emplace_back("--modify-stack-limit=false");
    } else {
      std::erase(options, "--minimal");
    }
    // A hit in NVRTC's own cache has no log, and so no resources. Ours stores the log.
    if (version_ >= std::pair(12, 9)) options.emplace_back("--no-cache");
    const bool ptx = std::ranges::any_of(
        options, [](const std::string& option) { return option.starts_with(kPtxOption); });
    return run(source, file_name.c_str(), options, ptx ? "PTX" : "CUBIN");
  }

 private:
  std::pair<int, int> version_;
  std::vector<int> architectures_;
};

/// The number just before `unit` in `line`, or zero.
std::int64_t amount(std::string_view line, std::string_view unit) {
  const std::size_t end = line.find(unit);
  if (end == std::string_view::npos || end == 0) return 0;
  const std::size_t start = line.find_last_not_of("0123456789", end - 1) + 1;
  // Narrow, so that sums of them cannot overflow.
  int value = 0;
  std::from_chars(line.data() + start, line.data() + end, value);
  return value;
}

/// What follows `opening` in `line`, up to a quote or the line's end. Empty if it is not there.
std::string name_after(std::string_view line, std::string_view opening) {
  const std::size_t start = line.find(opening);
  if (start == std::string_view::npos) return "";
  line.remove_prefix(start + opening.size());
  return std::string(line.substr(0, line.find_first_of("'\n")));
}

}  // namespace

std::string find_nvrtc() {
  return find_vendor_library(Dialect::cuda, "NVRTC", {"libnvrtc.so.13", "libnvrtc.so.12"});
}

const Rtc& load_nvrtc(const std::string& path) { return load_once<Nvrtc>(path); }

std::vector<std::string> nvrtc_options(const Target& target, const CompileOptions& options) {
  std::vector<std::string> list = {"--std=c++17", "--minimal"};
  list.emplace_back(options.math == MathMode::strict ? "--fmad=false" : "--fmad=true");
  if (options.lines) list.emplace_back("-lineinfo");
  if (options.debug) list.emplace_back("-G");
  if (options.ptx) {
    list.push_back(fmt::format("{}{}", kPtxOption, target.compute_capability()));
  } else {
    list.push_back("-arch=" + target.arch);
    list.emplace_back("--ptxas-options=-v");
  }
  return list;
}

NvrtcLog parse_nvrtc_log(std::string_view log) {
  NvrtcLog parsed;
  std::string function;
  while (!log.empty()) {
    const std::string_view line = log.substr(0, std::min(log.find('\n'), log.size() - 1) + 1);
    log.remove_prefix(line.size());
    const bool is_frame = line.find(" bytes stack frame, ") != std::string_view::npos;
    if (!line.starts_with("ptxas info") && !is_frame) {
      parsed.messages += line;
    } else if (auto entry = name_after(line, "Compiling entry function '"); !entry.empty()) {
      parsed.kernels.push_back({.kernel = std::move(entry)});
    } else if (auto name = name_after(line, "Function properties for "); !name.empty()) {
      function = std::move(name);
    } else if (!parsed.kernels.empty()) {
      // The frames of the functions that a kernel calls follow its own, and their spills count.
      KernelResources& kernel = parsed.kernels.back();
      kernel.spill_bytes += amount(line, " bytes spill stores");
      if (function != kernel.kernel) continue;
      kernel.registers = std::max(kernel.registers, static_cast<int>(amount(line, " registers")));
      kernel.shared_bytes += amount(line, " bytes smem");
      kernel.stack_bytes = std::max({kernel.stack_bytes, amount(line, " bytes stack frame"),
                                     amount(line, " bytes cumulative stack size")});
    }
  }
  return parsed;
}

}  // namespace kw
