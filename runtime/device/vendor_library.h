#pragma once

#include <initializer_list>
#include <map>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "ir/target.h"

namespace kw {

/// The installations that `find_vendor_library` looks under, in order.
std::vector<std::string> vendor_roots(Dialect vendor);

/// The build's KW_HIP_HEADERS: an installation that has only HIP's headers. May be empty.
std::string built_hip_headers();

/// The folders of the headers that came with `library`, of which `header` is one. May be empty.
std::vector<std::string> vendor_include_folders(const std::string& library,
                                                std::string_view header);

/// The real path of the first of `names` in the first place that has one: under KW_CUDA_ROOT or
/// KW_HIP_ROOT (the environment's, then the build's), in NVIDIA's wheels, under the vendor's usual
/// roots, and on the loader's path. Throws UnavailableError, which calls the library `title`.
std::string find_vendor_library(Dialect vendor, std::string_view title,
                                std::initializer_list<const char*> names);

/// Changes when the file is replaced, and costs far less than loading it to ask for its version.
std::string file_fingerprint(const std::string& path);

/// Stays loaded until the process ends, as vendor libraries start threads and register handlers.
class SharedLibrary {
 public:
  /// Converts to the function pointer that it initialises.
  struct Address {
    void* value = nullptr;
    template <class Function>
    operator Function*() const {
      return reinterpret_cast<Function*>(value);
    }
  };

  /// Throws UnavailableError with the loader's reason.
  explicit SharedLibrary(std::string path);

  const std::string& path() const { return path_; }
  /// Throws UnavailableError if the library has no such function.
  Address require(const std::string& name) const;
  /// Null if it has none.
  Address find(const std::string& name) const;

 private:
  std::string path_;
  void* handle_ = nullptr;
};

/// Loads the file `name` from the folder of `library`, or returns false if there is none. Vendors
/// open their helpers by name alone, which may find them only if they are already loaded.
bool load_beside(const std::string& library, std::string_view name);

/// The one `Api` made from the library at `path`. It is never destroyed, so that objects with
/// static storage may use it.
template <class Api>
const Api& load_once(const std::string& path) {
  static std::mutex mutex;
  static auto* const loaded = new std::map<std::string, Api>;
  const std::lock_guard lock(mutex);
  return loaded->try_emplace(path, path).first->second;
}

}  // namespace kw
