#pragma once

#include <string>
#include <string_view>

namespace kw {

/// A new folder for a compiler's files, removed with all that it holds. Throws UnavailableError.
class CompilerFolder {
 public:
  CompilerFolder();
  CompilerFolder(const CompilerFolder&) = delete;
  CompilerFolder& operator=(const CompilerFolder&) = delete;
  ~CompilerFolder();

  std::string path(std::string_view name) const;
  /// Makes the folders on the way, and returns the file's path.
  std::string write(std::string_view name, std::string_view text) const;
  /// `log` with this folder's path taken out.
  std::string without_path(std::string log) const;

 private:
  std::string path_;
};

}  // namespace kw
