#include "support/folders.h"

#include <fmt/core.h>

#include <filesystem>

#include "kernwright/error.h"

namespace kw {

void make_folder(const std::string& path) {
  std::error_code error;
  std::filesystem::create_directories(path, error);
  if (error)
    throw InputError(fmt::format("cannot make the folder '{}': {}", path, error.message()));
}

std::string parent_folder(const std::string& path) {
  const std::filesystem::path parent = std::filesystem::path(path).parent_path();
  return parent.empty() ? "." : parent.string();
}

}  // namespace kw
