#include "emulator/translate/clang.h"

#include <fmt/core.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Program.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <span>

#include "emulator/unsupported.h"
#include "runtime/foreign/stand_ins.h"
#include "support/embedded_file.h"
#include "support/files.h"

namespace kw {
std::span<const EmbeddedFile> emulator_headers();
}

namespace kw::emulator {
namespace {

namespace fs = llvm::sys::fs;

std::string find_clang() {
  const char* chosen = std::getenv("KW_CLANG");
  if (chosen != nullptr && *chosen != '\0') {
    const auto path = llvm::sys::findProgramByName(chosen);
    if (path && fs::can_execute(*path)) return *path;
    throw UnavailableError(
        fmt::format("the emulator needs clang 19, but KW_CLANG='{}' is not a program", chosen));
  }
  if (const auto path = llvm::sys::findProgramByName("clang-19")) return *path;
  constexpr const char* kDebianPath = "/usr/lib/llvm-19/bin/clang";
  if (fs::can_execute(kDebianPath)) return kDebianPath;
  throw UnavailableError(
      "the emulator needs clang-19, which is not on the PATH: install it (apt-get install "
      "clang-19) or set KW_CLANG to it");
}

std::vector<std::string> options_for(const Target& target) {
  std::vector<std::string> options = {
      "-xhip",     "--offload-arch=" + target.arch, "-nogpuinc",
      "-nogpulib", "--rocm-path=/nonexistent",      "-fno-hip-new-launch-api"};
  if (target.arch == "gfx950") {
    // clang 19 knows only its predecessor.
    options[1] = "--offload-arch=gfx942";
    options.insert(options.end(), {"-U__gfx942__", "-D__gfx950__"});
  }
  // No pass may run before the checks are in: it would drop the accesses that have no effect.
  options.insert(options.end(), {"--cuda-device-only", "-nostdlibinc", "-std=c++17", "-O0",
                                 "-Xclang", "-disable-llvm-passes", "-ffp-contract=off",
                                 "-fno-math-errno", "-fno-finite-loops", "-fwrapv",
                                 "-fno-color-diagnostics", "-w", "-gline-tables-only", "-emit-llvm",
                                 "-c", fmt::format("-D__KW_WARP_WIDTH={}", target.warp_width)});
  return options;
}

/// Whether clang's first error is about something that the vendors' headers would have declared.
bool lacks_builtin(llvm::StringRef log) {
  const llvm::StringRef error = log.split("error: ").second.split('\n').first;
  if (error.contains("needs target feature") || error.contains("unknown builtin")) return true;
  if (!foreign::lacks_declaration(log)) return false;
  const llvm::StringRef name = error.split('\'').second.split('\'').first;
  // Only HIP lacks it, and so does the vendor's compiler.
  if (name == "__syncwarp") return false;
  for (const char* prefix : {"__", "atomic", "hip", "tex", "surf"}) {
    if (name.starts_with(prefix)) return true;
  }
  llvm::StringRef stem = name;
  stem.consume_back("f");
  for (const char* function : {"erfinv", "erfcinv", "erfcx", "normcdfinv", "norm3d", "norm4d",
                               "rnorm3d", "rnorm4d", "rhypot", "sinpi", "cospi", "sincospi",
                               "remquo", "ilogb", "scalbln", "cyl_bessel_i0", "cyl_bessel_i1"}) {
    if (stem == function) return true;
  }
  return error.contains("cooperative_groups") || error.contains("'hipcub");
}

bool has_own_header(const std::string& name) {
  return std::ranges::count(emulator_headers(), "headers/include/" + name, &EmbeddedFile::name) !=
         0;
}

[[noreturn]] void report_rejection(const std::string& log, std::vector<std::string> libraries) {
  std::erase_if(libraries, has_own_header);
  if (!libraries.empty() && foreign::lacks_declaration(log)) {
    std::string names;
    for (const std::string& name : libraries)
      names += fmt::format("{}<{}>", names.empty() ? "" : " or ", name);
    unsupported(fmt::format("{}, which the source may need:\n{}", names, log));
  }
  if (lacks_builtin(log)) unsupported("a builtin or header that the source uses:\n" + log);
  throw InputError("the emulator's compiler rejected the source:\n" + log);
}

void write_headers(const CompilerFolder& folder) {
  for (const EmbeddedFile& header : emulator_headers()) {
    folder.write(header.name.substr(header.name.find('/') + 1), header.text);
  }
}

}  // namespace

Clang::Clang(const Target& target) : path_(find_clang()), options_(options_for(target)) {
  // Asking for its version would take as long as a compilation.
  fs::file_status status;
  if (!fs::status(path_, status)) {
    version_ = fmt::format("{} {}", status.getSize(),
                           status.getLastModificationTime().time_since_epoch().count());
  }
}

std::vector<std::string_view> Clang::identity() const {
  std::vector<std::string_view> parts(options_.begin(), options_.end());
  parts.emplace_back(version_);
  for (const EmbeddedFile& header : emulator_headers()) parts.push_back(header.text);
  return parts;
}

std::string Clang::compile(std::string_view source) const {
  const CompilerFolder folder;
  write_headers(folder);
  try {
    return run(folder, source, options_);
  } catch (const InputError& error) {
    const std::string log = folder.without_path(error.what());
    if (log.find("file not found") != std::string::npos)
      unsupported("a header that the source uses:\n" + log);
    report_rejection(log, {});
  }
}

std::string Clang::compile(const foreign::SourceTree& tree) const {
  try {
    return compile(tree, foreign::Keep::device_code);
  } catch (const UnsupportedError& whole) {
    // What is missing may matter only to kernels that are not launched.
    try {
      return compile(tree, foreign::Keep::launched_code);
    } catch (const InputError&) {
      throw whole;
    }
  }
}

std::string Clang::compile(const foreign::SourceTree& tree, foreign::Keep keep) const {
  using foreign::StandardLibrary;
  const auto attempt = [&](StandardLibrary library) {
    const CompilerFolder folder;
    write_headers(folder);
    const foreign::StandIns stand_ins = write_stand_ins(tree, folder, library);
    const bool system = library == StandardLibrary::system;
    std::vector<std::string> options = options_;
    if (system) std::erase(options, "-nostdlibinc");
    for (std::string& option : tree.write(folder, keep)) options.push_back(std::move(option));
    options.insert(
        options.end(),
        {"-std=c++20", "-D__KW_EMULATOR", "-Wno-c++11-narrowing", "-ferror-limit=5",
         "-fmacro-backtrace-limit=1", "-fshow-overloads=best", "-I" + folder.path("include"),
         "-I" + stand_ins.first_folder, system ? "-idirafter" : "-I", stand_ins.last_folder});
    return tree.compile(folder, [&](const std::string& source) {
      // hipRTC fuses products into sums unless it is told not to.
      return run(folder,
                 "#include <kw_builtins.h>\n" + stand_ins.prologue +

                     "#pragma clang fp contract(fast)\n" + source,
                 options);
    });
  };
  // The system's library takes several times as long to parse as all the rest.
  try {
    return attempt(StandardLibrary::stand_in);
  } catch (const InputError& first) {
    std::string log = first.what();
    try {
      if (tree.includes_outside()) return attempt(StandardLibrary::system);
    } catch (const InputError& second) {
      if (log.find("'std") != std::string::npos) log = second.what();
    }
    report_rejection(log, library_headers(tree));
  }
}

std::string Clang::run(const CompilerFolder& folder, std::string_view source,
                       const std::vector<std::string>& options) const {
  const std::string input = folder.write(kSourceName, source);
  const std::string prelude = folder.path("prelude.cuh");
  const std::string output = folder.path("kernel.bc");
  const std::string log = folder.path("log");
  std::ignore = fs::remove(log);

  std::vector<llvm::StringRef> arguments = {path_};
  arguments.insert(arguments.end(), options.begin(), options.end());
  const std::string own_folder =
      fmt::format("-fdebug-prefix-map={}={}/", folder.path(""), kOwnFolder);
  arguments.insert(arguments.end(), {own_folder, "-include", prelude, input, "-o", output});
  const std::array<std::optional<llvm::StringRef>, 3> streams = {"", log, log};
  std::string failure;
  const int status =
      llvm::sys::ExecuteAndWait(path_, arguments, std::nullopt, streams, 0, 0, &failure);
  if (status == 0 && fs::exists(output)) return read_file(output);
  const std::string messages = fs::exists(log) ? read_file(log) : "";
  if (status == 1 && messages.find(" generated when compiling for ") != std::string::npos)
    throw InputError(messages);
  throw UnavailableError(
      fmt::format("the emulator needs clang 19, but {} failed: {}{}", path_, failure, messages));
}

}  // namespace kw::emulator
