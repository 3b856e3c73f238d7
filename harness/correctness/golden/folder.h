#pragma once

#include <optional>
#include <string>
#include <vector>

#include "harness/correctness/golden/format.h"
#include "kernwright/error.h"

namespace kw::golden {

/// A golden that is there but is not whole, as after a merge conflict. An update replaces it.
class DamagedGolden : public Error {
 public:
  using Error::Error;
};

/// The goldens of one target. Several processes may update it at once.
class Folder {
 public:
  Folder(const std::string& root, const Target& target);

  /// The folder's own name: the architecture, or the model where that is not its first.
  const std::string& name() const { return name_; }
  std::string path_of(const std::string& kernel) const;

  /// Throws DamagedGolden, or InputError for a file that cannot be read or is of a later version.
  std::optional<Golden> read(const std::string& kernel) const;
  /// A reader sees the old golden or the new, each with its helpers.
  void write(const std::string& kernel, const Golden& golden) const;
  /// Throws InputError for a file that is not a golden.
  void remove(const std::string& kernel) const;
  void remove_unused_helpers() const;

  /// The names of the kernels that have a file, sorted.
  std::vector<std::string> kernels() const;

 private:
  std::string name_;
  std::string path_;
};

}  // namespace kw::golden
