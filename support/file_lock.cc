#include "support/file_lock.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <filesystem>

#include "kernwright/error.h"

namespace kw {
namespace {

/// A link and its target must share one lock.
std::string resolved(const std::string& path) {
  std::error_code error;
  const std::filesystem::path real = std::filesystem::weakly_canonical(path, error);
  return error ? path : real.string();
}

bool is_still_at(int descriptor, const std::string& path) {
  struct stat opened{};
  struct stat named{};
  return fstat(descriptor, &opened) == 0 && stat(path.c_str(), &named) == 0 &&
         opened.st_dev == named.st_dev && opened.st_ino == named.st_ino;
}

}  // namespace

FileLock::FileLock(const std::string& path, IfTaken if_taken)
    : lock_path_(resolved(path) + ".lock") {
  while (true) {
    const int descriptor = open(lock_path_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (descriptor < 0) {
      throw InputError(fmt::format("cannot write '{}': {}", path, std::strerror(errno)));
    }
    const int operation = LOCK_EX | (if_taken == IfTaken::wait ? 0 : LOCK_NB);
    const int error = flock(descriptor, operation) == 0 ? 0 : errno;
    // The last holder removes the file, so ours may be one that nobody else can find.
    if (error == 0 && is_still_at(descriptor, lock_path_)) {
      descriptor_ = descriptor;
      return;
    }
    close(descriptor);
    if (error == EWOULDBLOCK) return;
    if (error != 0 && error != EINTR) {
      throw InputError(fmt::format("cannot lock '{}': {}", path, std::strerror(error)));
    }
  }
}

FileLock::~FileLock() {
  if (!held()) return;
  // Our locks are empty. Any other file of that name is the user's.
  if (lseek(descriptor_, 0, SEEK_END) == 0) unlink(lock_path_.c_str());
  close(descriptor_);
}

}  // namespace kw
