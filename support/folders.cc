#include "support/folders.h"

#include <dlfcn.h>
#include <fmt/core.h>

#include <filesystem>

#include "kernwright/error.h"
#include "support/check.h"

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

std::string own_library_folder() {
  static const char kInThisLibrary = 0;
  Dl_info library{};
  check(dladdr(&kInThisLibrary, &library) != 0, "the loader knows where this library is");
  return parent_folder(library.dli_fname);
}

}  // namespace kw
