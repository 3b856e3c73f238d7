#pragma once

#include <cstdint>
#include <string>

namespace kw {

/// Keeps other processes that take the same lock away from a file. It is held on `PATH.lock`, since
/// the file itself is replaced when it is written, and it ends with the process however that ends.
class FileLock {
 public:
  enum class IfTaken : std::uint8_t { wait, give_up };

  /// Throws InputError if the folder cannot be written, or has no locks.
  explicit FileLock(const std::string& path, IfTaken if_taken = IfTaken::wait);
  FileLock(const FileLock&) = delete;
  FileLock& operator=(const FileLock&) = delete;
  ~FileLock();

  bool held() const { return descriptor_ >= 0; }

 private:
  std::string lock_path_;
  int descriptor_ = -1;
};

}  // namespace kw
