#pragma once

#include <functional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "ir/program.h"
#include "runtime/foreign/compiler_folder.h"
#include "runtime/foreign/host_code.h"

namespace kw::foreign {

/// A foreign program's source, and every file of the user's that it may include. HIP's compilers
/// read a copy of these very bytes, so a file that changes meanwhile cannot spoil the cache.
class SourceTree {
 public:
  /// Throws InputError for a file that is not text, or a folder that does not exist.
  explicit SourceTree(const Program& program);

  /// All that the outcome of `compile` depends on. Lives as long as this object.
  std::vector<std::string_view> identity() const;

  /// The main file first.
  const std::vector<SourceFile>& files() const { return files_; }

  /// What it includes in angle brackets from outside the user's folders.
  const std::set<std::string>& system_headers() const { return system_headers_; }

  /// Whether it includes anything from there, also in quotes.
  bool includes_outside() const { return includes_outside_; }

  /// Writes the copy, and returns the options that find it.
  std::vector<std::string> write(const CompilerFolder& folder, Keep keep) const;

  /// Calls `compiler` with a source that defines the macros, includes the copy in `folder` and has
  /// a probe for each kernel. A probe that it rejects is left out of another try. Throws its
  /// InputError if it rejects the user's source.
  std::string compile(const CompilerFolder& folder,
                      const std::function<std::string(const std::string&)>& compiler) const;

 private:
  void add(const std::string& path, std::string text);
  void add_included(const std::string& path, std::string_view operand);

  std::vector<SourceFile> files_;
  std::vector<std::string> include_folders_;
  std::set<std::string> system_headers_;
  bool includes_outside_ = false;
  std::string macros_;
  std::vector<std::string> kernels_;
};

}  // namespace kw::foreign
