#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>

namespace kw {

/// A format that we write. Each is defined beside the code that writes it.
struct FileKind {
  /// With its article, such as "a tuning database".
  std::string_view name;
  /// Whether an existing file is of this kind. `head` is the start of its clean text.
  bool (*matches)(const std::string& path, std::string_view head) = nullptr;
  /// Whether its writer makes the folders above it.
  bool makes_folders = false;
};

struct Destination {
  /// "-" is stdout, and an empty path is nowhere.
  std::string path;
  FileKind kind;
};

/// The files that one job reads and writes, told before it starts and in any order. A claim throws
/// InputError if the job would then write over a file that it reads, over a file of another kind
/// than it writes, twice to one place, or where it cannot. Files are told apart by device and
/// inode, so that links and other spellings change nothing. A blank file is of every kind.
class FileClaims {
 public:
  void read(const std::string& path);
  void write(const Destination& destination);
  void write(std::span<const Destination> destinations);

  /// Until it does, no read can conflict, and a caller may spare itself the search for them.
  bool replaces_a_file() const { return replaces_a_file_; }

 private:
  void check_not_both(const std::string& identity) const;

  /// From each file's identity to its path as it was given.
  std::map<std::string, std::string> reads_;
  std::map<std::string, std::string> writes_;
  bool replaces_a_file_ = false;
};

/// The start of a file, as `clean_text` gives it. Empty unless it is a regular file that can be
/// read.
std::string file_head(const std::string& path);

}  // namespace kw
