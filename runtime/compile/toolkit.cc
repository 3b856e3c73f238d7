#include "runtime/compile/toolkit.h"

#include <fmt/core.h>
#include <llvm/ADT/SmallString.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/Program.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "kernwright/error.h"
#include "support/files.h"

namespace kw {

namespace fs = llvm::sys::fs;

std::optional<std::string> find_cuda_tool(const std::string& name) {
  if (const char* chosen = std::getenv("KW_NVCC"); chosen != nullptr && *chosen != '\0') {
    if (chosen == std::string_view("none")) return std::nullopt;
    const auto nvcc = llvm::sys::findProgramByName(chosen);
    if (!nvcc || !fs::can_execute(*nvcc))
      throw UnavailableError(fmt::format("KW_NVCC='{}' is not a program", chosen));
    return name == "nvcc" ? *nvcc : llvm::sys::path::parent_path(*nvcc).str() + "/" + name;
  }
  for (const std::string& root : vendor_roots(Dialect::cuda)) {
    std::string path = fmt::format("{}/bin/{}", root, name);
    if (fs::can_execute(path)) return path;
  }
  const auto path = llvm::sys::findProgramByName(name);
  return path ? std::optional(*path) : std::nullopt;
}

std::vector<std::string> cuda_header_folders() {
  std::vector<std::string> roots = vendor_roots(Dialect::cuda);
  if (const std::optional<std::string> nvcc = find_cuda_tool("nvcc"))
    roots.push_back(llvm::sys::path::parent_path(*nvcc).str() + "/..");
  std::vector<std::string> folders;
  for (const std::string& root : roots) {
    llvm::SmallString<128> resolved;
    if (fs::real_path(root + "/include", resolved)) continue;
    folders.insert(folders.end(), {root + "/include", resolved.str().str()});
  }
  return folders;
}

bool is_under_any(std::string_view path, const std::vector<std::string>& folders) {
  return std::ranges::any_of(
      folders, [&](const std::string& folder) { return path.starts_with(folder + '/'); });
}

std::string find_clang() {
  if (const char* chosen = std::getenv("KW_CLANG"); chosen != nullptr && *chosen != '\0') {
    const auto path = llvm::sys::findProgramByName(chosen);
    if (path && fs::can_execute(*path)) return *path;
    throw UnavailableError(
        fmt::format("HIP source needs clang 19, but KW_CLANG='{}' is not a program", chosen));
  }
  if (const auto path = llvm::sys::findProgramByName("clang-19")) return *path;
  constexpr const char* kDebianPath = "/usr/lib/llvm-19/bin/clang";
  if (fs::can_execute(kDebianPath)) return kDebianPath;
  throw UnavailableError(
      "HIP source needs clang-19, which is not on the PATH: install it (apt-get install clang-19) "
      "or set KW_CLANG to it");
}

RtcOutput run_compiler(const std::string& tool, const std::vector<std::string>& options,
                       const std::string& input, const CompilerFolder& folder) {
  const std::string output = folder.path("output");
  const std::string log_path = folder.path("log");
  std::ignore = fs::remove(log_path);
  std::ignore = fs::remove(output);
  std::vector<llvm::StringRef> arguments = {tool};
  arguments.insert(arguments.end(), options.begin(), options.end());
  arguments.insert(arguments.end(), {input, "-o", output});
  const std::array<std::optional<llvm::StringRef>, 3> streams = {"", log_path, log_path};
  std::string failure;
  const int status =
      llvm::sys::ExecuteAndWait(tool, arguments, std::nullopt, streams, 0, 0, &failure);
  std::string log = fs::exists(log_path) ? folder.without_path(read_file(log_path)) : "";
  if (status == 0 && fs::exists(output)) return {read_file(output), std::move(log)};
  const bool rejected = status > 0 && log.find("error") != std::string::npos &&
                        log.find("nvcc fatal") == std::string::npos &&
                        log.find("unsupported GNU version") == std::string::npos;
  if (rejected)
    throw InputError(
        fmt::format("{} rejected the source:\n{}", llvm::sys::path::filename(tool).str(), log));
  throw UnavailableError(fmt::format("{} failed: {}{}", tool, failure, log));
}

}  // namespace kw
