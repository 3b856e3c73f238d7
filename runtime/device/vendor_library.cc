#include "runtime/device/vendor_library.h"

#include <dlfcn.h>
#include <fmt/core.h>
#include <link.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <cstdlib>
#include <optional>
#include <sstream>
#include <vector>

#include "kernwright/error.h"
#include "runtime/device/nvidia_wheels.h"

namespace kw {
namespace {

constexpr int kLoadFlags = RTLD_LAZY | RTLD_LOCAL;

const char* root_variable(Dialect vendor) {
  return vendor == Dialect::cuda ? "KW_CUDA_ROOT" : "KW_HIP_ROOT";
}

std::optional<std::string> real_path(const std::string& path) {
  char resolved[PATH_MAX];
  if (realpath(path.c_str(), resolved) == nullptr) return std::nullopt;
  return resolved;
}

std::optional<std::string> on_loader_path(const char* name) {
  void* handle = dlopen(name, kLoadFlags);
  link_map* map = nullptr;
  if (handle == nullptr || dlinfo(handle, RTLD_DI_LINKMAP, static_cast<void*>(&map)) != 0) {
    return std::nullopt;
  }
  return real_path(map->l_name);
}

}  // namespace

std::vector<std::string> vendor_roots(Dialect vendor) {
  std::vector<std::string> found;
  const auto add = [&](const char* root) {
    if (root != nullptr && *root != '\0' && std::ranges::find(found, root) == found.end()) {
      found.emplace_back(root);
    }
  };
  const bool cuda = vendor == Dialect::cuda;
  add(std::getenv(root_variable(vendor)));
  add(cuda ? KW_CUDA_ROOT : KW_HIP_ROOT);
  const WheelRoots wheels = cuda ? wheel_roots() : WheelRoots();
  for (const std::string& root : wheels.before_system) add(root.c_str());
  // From cmake/vendor_roots.txt.
  std::istringstream places(cuda ? KW_CUDA_PLACES : KW_HIP_PLACES);
  for (std::string place; places >> place;) {
    add(place.starts_with('/') ? place.c_str() : std::getenv(place.c_str()));
  }
  for (const std::string& root : wheels.after_system) add(root.c_str());
  return found;
}

std::string built_hip_headers() { return KW_HIP_HEADERS; }

std::vector<std::string> vendor_include_folders(const std::string& library,
                                                std::string_view header) {
  const std::string folder = library.substr(0, library.rfind('/'));
  // Beside a toolkit's libraries; in the runtime's wheel for CUDA 12; beside a distribution's.
  for (const char* way : {"../include", "../../cuda_runtime/include", "../../include"}) {
    const std::optional<std::string> include = real_path(fmt::format("{}/{}", folder, way));
    if (!include || !real_path(fmt::format("{}/{}", *include, header))) continue;
    if (const auto cccl = real_path(*include + "/cccl")) return {*include, *cccl};
    return {*include};
  }
  return {};
}

std::string find_vendor_library(Dialect vendor, std::string_view title,
                                std::initializer_list<const char*> names) {
  std::string searched;
  for (const std::string& root : vendor_roots(vendor)) {
    for (const char* folder : {"lib64", "lib", ("lib/" KW_MULTIARCH), "extras/CUPTI/lib64"}) {
      for (const char* name : names) {
        if (auto path = real_path(root + "/" + folder + "/" + name)) return *path;
      }
    }
    searched += root + ", ";
  }
  for (const char* name : names) {
    if (auto path = on_loader_path(name)) return *path;
  }
  throw UnavailableError(fmt::format("{} was not found: no {} under {}{} or on the loader's path",
                                     title, *names.begin(), searched, root_variable(vendor)));
}

std::string file_fingerprint(const std::string& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) throw UnavailableError("cannot read " + path);
  return fmt::format("{} {} {}.{}", path, status.st_size, status.st_mtim.tv_sec,
                     status.st_mtim.tv_nsec);
}

SharedLibrary::SharedLibrary(std::string path)
    : path_(std::move(path)), handle_(dlopen(path_.c_str(), kLoadFlags)) {
  if (handle_ == nullptr) {
    throw UnavailableError(fmt::format("cannot load {}: {}", path_, dlerror()));
  }
}

SharedLibrary::Address SharedLibrary::find(const std::string& name) const {
  return {dlsym(handle_, name.c_str())};
}

SharedLibrary::Address SharedLibrary::require(const std::string& name) const {
  const Address address = find(name);
  if (address.value == nullptr) {
    throw UnavailableError(fmt::format("{} is too old: it has no {}", path_, name));
  }
  return address;
}

bool load_beside(const std::string& library, std::string_view name) {
  const std::string path = fmt::format("{}/{}", library.substr(0, library.rfind('/')), name);
  if (access(path.c_str(), R_OK) != 0) return false;
  load_once<SharedLibrary>(path);
  return true;
}

}  // namespace kw
