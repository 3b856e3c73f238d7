#include "support/files.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <memory>
#include <random>
#include <system_error>
#include <utility>

#include "kernwright/error.h"
#include "support/limits.h"

namespace kw {
namespace {

struct FileCloser {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using File = std::unique_ptr<std::FILE, FileCloser>;

[[noreturn]] void fail(std::string_view action, const std::string& path, int error = errno) {
  throw InputError(
      fmt::format("cannot {} '{}': {}", action, path, std::generic_category().message(error)));
}

bool write_all(std::FILE* file, std::span<const std::string_view> pieces) {
  for (const std::string_view piece : pieces) {
    if (piece.empty()) continue;
    if (std::fwrite(piece.data(), 1, piece.size(), file) != piece.size()) return false;
  }
  return std::fflush(file) == 0;
}

bool write_and_close(File file, std::span<const std::string_view> pieces) {
  return write_all(file.get(), pieces) && std::fclose(file.release()) == 0;
}

std::string follow_links(const std::string& path) {
  const std::unique_ptr<char, decltype(&std::free)> real(::realpath(path.c_str(), nullptr),
                                                         &std::free);
  return real ? real.get() : path;
}

/// In the same folder, since a rename cannot cross file systems.
std::string temporary_beside(const std::string& path) {
  std::random_device random;
  return fmt::format("{}.kw-{:08x}{:08x}.tmp", path.substr(0, path.rfind('/') + 1), random(),
                     random());
}

/// A file with no name yet, of which a kill leaves nothing behind. Null where there can be none,
/// as on NFS.
File open_unnamed_beside(const std::string& path) {
  if (::access("/proc/self/fd", X_OK) != 0) return nullptr;
  const std::string folder = path.substr(0, path.rfind('/') + 1) + ".";
  const int descriptor = ::open(folder.c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
  return File(descriptor < 0 ? nullptr : ::fdopen(descriptor, "wb"));
}

bool give_name(std::FILE* unnamed, const std::string& path) {
  const std::string handle = fmt::format("/proc/self/fd/{}", ::fileno(unnamed));
  return ::linkat(AT_FDCWD, handle.c_str(), AT_FDCWD, path.c_str(), AT_SYMLINK_FOLLOW) == 0;
}

/// Makes the file `path`, with the permissions of `like` if that is not null.
bool write_new(const std::string& path, std::span<const std::string_view> pieces,
               const struct stat* like) {
  const auto write_to = [&](const File& file) {
    // Some file systems have no permissions, which is no reason to lose the contents.
    if (like != nullptr) ::fchmod(::fileno(file.get()), like->st_mode & 0777);
    return write_all(file.get(), pieces);
  };
  File file = open_unnamed_beside(path);
  if (file && !write_to(file)) return false;
  if (!file || !give_name(file.get(), path)) {
    file.reset();
    file.reset(std::fopen(path.c_str(), "wbxe"));
    if (!file || !write_to(file)) return false;
  }
  return std::fclose(file.release()) == 0;
}

}  // namespace

std::string absolute_path(const std::string& path) {
  std::error_code error;
  const std::filesystem::path whole = std::filesystem::absolute(path, error);
  if (error) fail("find", path, error.value());
  const std::filesystem::path folder = std::filesystem::canonical(whole.parent_path(), error);
  return (error ? whole : folder / whole.filename()).lexically_normal();
}

std::string read_file(const std::string& path) { return read_file_up_to(path, kMaxFileBytes); }

std::string read_file_up_to(const std::string& path, std::int64_t most_bytes) {
  const auto check_size = [&](std::size_t size) {
    if (std::cmp_less_equal(size, most_bytes)) return;
    throw InputError(fmt::format("cannot read '{}': it is larger than the limit of {}", path,
                                 format_bytes(static_cast<double>(most_bytes))));
  };
  const File file(std::fopen(path.c_str(), "rbe"));
  if (!file) fail("read", path);
  std::string bytes;
  struct stat status{};
  if (::fstat(::fileno(file.get()), &status) == 0 && S_ISREG(status.st_mode)) {
    check_size(status.st_size);
    bytes.reserve(status.st_size);
  }
  std::array<char, 1 << 16> chunk;
  while (std::feof(file.get()) == 0) {
    const std::size_t count = std::fread(chunk.data(), 1, chunk.size(), file.get());
    if (std::ferror(file.get()) != 0) fail("read", path);
    check_size(bytes.size() + count);
    bytes.append(chunk.data(), count);
  }
  return bytes;
}

void write_file_atomically(const std::string& path, std::string_view bytes) {
  write_file_atomically(path, std::span(&bytes, 1));
}

void write_file_atomically(const std::string& path, std::span<const std::string_view> pieces) {
  struct stat status{};
  const bool exists = ::stat(path.c_str(), &status) == 0;
  if (exists && !S_ISREG(status.st_mode)) {
    File stream(std::fopen(path.c_str(), "wbe"));
    if (!stream || !write_and_close(std::move(stream), pieces)) fail("write", path);
    return;
  }
  const std::string destination = follow_links(path);
  const std::string temporary = temporary_beside(destination);
  if (!write_new(temporary, pieces, exists ? &status : nullptr) ||
      std::rename(temporary.c_str(), destination.c_str()) != 0) {
    const int error = errno;
    std::remove(temporary.c_str());
    fail("write", path, error);
  }
}

}  // namespace kw
