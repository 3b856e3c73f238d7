#include "emulator/hosting/library_folder.h"

#include <fmt/core.h>

#include <cstdlib>
#include <filesystem>

#include "emulator/hosting/run_folder.h"
#include "kernwright/error.h"
#include "support/folders.h"
#include "support/text.h"

namespace kw::hosting {

std::string library_path(std::string_view name) {
  const std::string path = std::filesystem::absolute(own_library_folder() + "/kernwright/") / name;
  if (std::filesystem::exists(path)) return path;
  throw UnavailableError(fmt::format(
      "'{}' is missing: this build of Kernwright had no headers of CUDA 12 or later", path));
}

bool is_sanitized() { return std::getenv(kFolderVariable) != nullptr; }

std::optional<Target> sanitized_target() {
  const char* names = std::getenv(kTargetsVariable);
  if (names == nullptr || *names == '\0') return std::nullopt;
  return find_target(split_list(names).at(0));
}

}  // namespace kw::hosting
