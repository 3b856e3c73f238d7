#include "runtime/compile/toolkit.h"

#include <fmt/core.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/Program.h>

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

RtcOutput run_cuda_tool(const std::string& tool, const std::vector<std::string>& options,
                        const std::string& input, const CompilerFolder& folder) {
  const std::string output = folder.path("output");
  const std::string log_path = folder.path("log");
  std::ignore = fs::remove(log_path);
  std::vector<llvm::StringRef> arguments = {tool};
  arguments.insert(arguments.end(), options.begin(), options.end());
  arguments.insert(arguments.end(), {input, "-o", output});
  const std::array<std::optional<llvm::StringRef>, 3> streams = {"", log_path, log_path};
  std::string failure;
  const int status =
      llvm::sys::ExecuteAndWait(tool, arguments, std::nullopt, streams, 0, 0, &failure);
  std::string log = fs::exists(log_path) ? folder.without_path(read_file(log_path)) : "";
  if (status == 0) return {read_file(output), std::move(log)};
  const bool rejected = status > 0 && log.find("error") != std::string::npos &&
                        log.find("nvcc fatal") == std::string::npos &&
                        log.find("unsupported GNU version") == std::string::npos;
  if (rejected)
    throw InputError(
        fmt::format("{} rejected the source:\n{}", llvm::sys::path::filename(tool).str(), log));
  throw UnavailableError(fmt::format("{} failed: {}{}", tool, failure, log));
}

}  // namespace kw
