#include "runtime/compile/compile_hip.h"

#include <fmt/core.h>
#include <llvm/Support/Path.h>

#include <algorithm>
#include <cstdint>

#include "runtime/compile/hip_headers.h"
#include "runtime/compile/hiprtc.h"
#include "runtime/compile/toolkit.h"
#include "runtime/device/launch_checks.h"
#include "runtime/device/unsupported_error.h"
#include "runtime/foreign/cuda_options.h"
#include "runtime/foreign/probe.h"
#include "runtime/foreign/translation_unit.h"
#include "support/compiler_options.h"

// HIP source is written for one of three settings, and does not say which. hipRTC predefines the
// device's functions and has no standard library. hipcc has the installed headers and the host's
// library. Code generators call the compiler with no header at all, and define `float4` and its kin
// themselves. clang is tried in each setting, in that order.
namespace kw::foreign {
namespace {

using Options = std::vector<std::string>;

enum class Setting : std::uint8_t { hiprtc, hipcc, bare };

void append(Options& options, const Options& more) {
  options.insert(options.end(), more.begin(), more.end());
}

/// As opposed to a crash, a full disk or an unknown option.
bool is_about_source(const InputError& error) {
  return llvm::StringRef(error.what()).contains(" generated when compiling for ");
}

class HipClang {
 public:
  std::string identity() const {
    return fmt::format("{} {} {}", file_fingerprint(path_), builtin_ ? builtin_->fingerprint : "",
                       root_ ? file_fingerprint(*root_ + "/include/hip/hip_runtime.h") : "");
  }

  /// Those that the installed parts of HIP allow, without the bare one.
  std::vector<Setting> settings(bool with_hiprtc = true) const {
    std::vector<Setting> found;
    if (builtin_ && with_hiprtc) found.push_back(Setting::hiprtc);
    if (root_) found.push_back(Setting::hipcc);
    if (!found.empty()) return found;
    throw UnavailableError(
        "HIP's headers were not found; install libamdhip64-dev, or set KW_HIP_ROOT to a ROCm");
  }

  /// Those that hipRTC itself needs to find the installed headers.
  Options hiprtc_search_path() const {
    return root_ ? Options{"-idirafter", *root_ + "/include"} : Options{};
  }

  /// All but hipRTC's header.
  Options options(Setting setting, const std::string& arch) const {
    // clang 19 knows only the predecessor of gfx950.
    Options all = arch == "gfx950"
                      ? Options{"--offload-arch=gfx942", "-U__gfx942__", "-D__gfx950__"}
                      : Options{"--offload-arch=" + arch};
    append(all, {"-xhip", "--cuda-device-only", "-nogpulib", "-w", "-fno-color-diagnostics",
                 "-ferror-limit=5", "-fmacro-backtrace-limit=1", "-fshow-overloads=best",
                 "--hip-version=5.2.0", "-DHIP_ENABLE_WARP_SYNC_BUILTINS",
                 "--rocm-path=" + root_.value_or("/nonexistent")});
    switch (setting) {
      case Setting::hiprtc:
        append(all, {"-nogpuinc", "-nostdinc", "-D__HIPCC_RTC__"});
        append(all, hiprtc_search_path());
        break;
      case Setting::hipcc:
        // To name the system's own folder would put it before the C++ library.
        if (root_ != "/usr") append(all, {"-isystem", root_.value_or("") + "/include"});
        append(all, {"-include", "hip/hip_runtime.h"});
        break;
      case Setting::bare:
        // The probes use these three.
        append(all,
               {"-nogpuinc", "-D__host__=__attribute__((host))",
                "-D__device__=__attribute__((device))", "-D__global__=__attribute__((global))"});
    }
    return all;
  }

  /// Empty if hipRTC is not installed.
  std::string hiprtc_header() const {
    return builtin_ ? "#line 1 \"/<hipRTC>\"\n" + std::string(builtin_->text) : "";
  }

  std::string run(const Options& options, std::string_view source,
                  const char* name = "<source>") const {
    try {
      return run_compiler(path_, options, folder().write(name, source), folder()).code;
    } catch (const InputError& error) {
      if (is_about_source(error)) throw;
      throw UnavailableError(
          fmt::format("HIP source needs clang 19 and options that it knows; {}", error.what()));
    }
  }

  /// Made on first use, since a cached kernel needs none.
  const CompilerFolder& folder() const { return folder_ ? *folder_ : folder_.emplace(); }

 private:
  std::string path_ = find_clang();
  std::optional<HiprtcHeader> builtin_ = find_hiprtc_header();
  std::optional<std::string> root_ = find_hip_headers();
  mutable std::optional<CompilerFolder> folder_;
};

Options with_bitcode_options(Options options, const Options& more) {
  append(options, more);
  append(options, {"-O0", "-Xclang", "-disable-llvm-passes", "-fdebug-compilation-dir=/",
                   "-emit-llvm", "-c"});
  return options;
}

/// One of the user's files, on its way through clang.
class HipFile {
 public:
  explicit HipFile(const Program& program)
      : program_(program), source_(*program.foreign), kernels_(launched_kernels(program)) {
    if (!source_.more_paths.empty())
      throw UnsupportedError("only CUDA source may have several files in one block");
    require_include_folders(source_);
    own_ = {"-std=c++20", "-iquote", llvm::sys::path::parent_path(source_.path).str()};
    append(own_, located_at(source_.location, [&] {
             return cuda_options(source_, source_.path, program.target).words;
           }));
    unit_ = fmt::format("{}{}{}", probe_prologue(), macro_lines(source_, Dialect::hip),
                        numbered_text(source_.path, program.source));
  }

  std::vector<std::string> headers() const {
    return in_some_setting(
        [&](Setting setting) { return included_headers(expand(setting, unit_)); });
  }

  std::string bitcode(const Options& more) const {
    const std::string entry =
        compile(join_words(more), [&](Setting setting, const auto& unit) {
          return '\0' + clang_.run(with_bitcode_options(options(setting), more), unit);
        }).bytes;
    return entry.substr(1);
  }

  /// In the settings that are not its own, hipRTC is given what clang's preprocessor makes.
  CachedBytes code_object() const {
    const std::string library = find_hiprtc();
    const std::string& arch = program_.target.arch;
    return compile(file_fingerprint(library), [&](Setting setting, const std::string& unit) {
      const Rtc& hiprtc = load_hiprtc(library);
      hiprtc.require_architecture(arch);
      Options words = {"--gpu-architecture=" + arch, "-O3", "-w",
                       "-DHIP_ENABLE_WARP_SYNC_BUILTINS"};
      if (setting == Setting::hiprtc) {
        append(words, own_);
        append(words, clang_.hiprtc_search_path());
        return cache_entry(hiprtc.compile(unit, words, "kernel.hip"));
      }
      append(words, {"--hiprtc-no-builtin-header", "-nogpuinc"});
      append(words, without_preprocessor_options(own_));
      return cache_entry(hiprtc.compile(expand(setting, unit), words, "kernel.hip"));
    });
  }

 private:
  static Options without_preprocessor_options(const Options& options) {
    Options rest;
    for (auto word = options.begin(); word != options.end(); ++word) {
      if ((takes_path(*word) || *word == "-D") && word + 1 != options.end()) {
        ++word;
      } else if (!word->starts_with("-D")) {
        rest.push_back(*word);
      }
    }
    return rest;
  }

  Options options(Setting setting) const {
    Options all = clang_.options(setting, program_.target.arch);
    if (setting == Setting::hiprtc)
      append(all, {"-include", clang_.folder().write("<hipRTC>", clang_.hiprtc_header())});
    append(all, own_);
    return all;
  }

  std::string expand(Setting setting, const std::string& unit) const {
    Options all = options(setting);
    all.emplace_back("-E");
    return clang_.folder().without_path(clang_.run(all, unit));
  }

  /// If all fail, throws the error of the last setting that has headers.
  template <class Attempt>
  std::invoke_result_t<Attempt, Setting> in_some_setting(Attempt attempt) const {
    if (std::ranges::count(own_, "-nogpuinc") != 0) return attempt(Setting::bare);
    std::string rejection;
    for (const Setting setting : clang_.settings(/*with_hiprtc=*/!source_.build)) {
      try {
        return attempt(setting);
      } catch (const InputError& error) {
        rejection = error.what();
      }
    }
    try {
      return attempt(Setting::bare);
    } catch (const InputError&) {
      throw InputError(rejection);
    }
  }

  /// The cache key is what the preprocessor makes of the source, which covers all that it reads. A
  /// rejection is stored too, as a log with no code, so that a later setting is reached quickly.
  CachedBytes compile(const std::string& product,
                      const std::function<std::string(Setting, const std::string&)>& make) const {
    return in_some_setting([&](Setting setting) {
      const std::string words = clang_.folder().without_path(join_words(options(setting)));
      const std::string expanded = expand(setting, unit_ + all_probes(kernels_));
      CachedBytes entry = cached({"hip file 1", clang_.identity(), product, words, expanded}, [&] {
        try {
          return compile_with_probes(unit_, kernels_,
                                     [&](const std::string& unit) { return make(setting, unit); });
        } catch (const InputError& error) {
          if (!is_about_source(error)) throw;
          return std::string(error.what());
        }
      });
      if (entry.bytes.find('\0') == std::string::npos) throw InputError(entry.bytes);
      return entry;
    });
  }

  const Program& program_;
  const ForeignSource& source_;
  HipClang clang_;
  std::vector<std::string> kernels_;
  /// The user's options.
  Options own_;
  std::string unit_;
};

}  // namespace

CachedBytes compile_hip_file(const Program& program) { return HipFile(program).code_object(); }

std::string hip_file_bitcode(const Program& program, const std::vector<std::string>& options) {
  return HipFile(program).bitcode(options);
}

std::vector<std::string> hip_file_headers(const Program& program) {
  return HipFile(program).headers();
}

std::string hip_text_bitcode(std::string_view source, const Target& target,
                             const std::vector<std::string>& options) {
  const HipClang clang;
  const Setting setting = clang.settings().front();
  Options all = with_bitcode_options(clang.options(setting, target.arch), options);
  if (setting == Setting::hiprtc) {
    // To parse the header takes longer than to compile most kernels.
    Options precompile = all;
    std::erase_if(precompile, [](const std::string& word) { return word.starts_with("-I/"); });
    append(precompile, {"-Xclang", "-emit-pch", "-Xclang", "-fmodules-embed-all-files"});
    const CachedBytes header =
        cached({"hiprtc header 1", clang.identity(), join_words(precompile)},
               [&] { return clang.run(precompile, clang.hiprtc_header(), "<hipRTC>"); });
    append(all, {"-Xclang", "-fno-validate-pch", "-Xclang", "-include-pch", "-Xclang",
                 clang.folder().write("<header>", header.bytes)});
  }
  return clang.run(all, fmt::format("#line 1 \"kernel.cu\"\n{}", source));
}

std::string hip_text_compiler() { return HipClang().identity(); }

}  // namespace kw::foreign
