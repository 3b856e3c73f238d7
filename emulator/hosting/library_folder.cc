#include "emulator/hosting/library_folder.h"

#include <fmt/core.h>

#include <filesystem>

#include "kernwright/error.h"
#include "support/folders.h"

namespace kw::hosting {

std::string library_path(std::string_view name) {
  const std::string path = std::filesystem::absolute(own_library_folder() + "/kernwright/") / name;
  if (std::filesystem::exists(path)) return path;
  throw UnavailableError(fmt::format(
      "'{}' is missing: this build of Kernwright had no headers of CUDA 12 or later", path));
}

}  // namespace kw::hosting
