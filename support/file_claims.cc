#include "support/file_claims.h"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <utility>

#include "kernwright/error.h"
#include "support/folders.h"
#include "support/text.h"
#include "support/text_lines.h"

namespace kw {
namespace {

constexpr std::size_t kHeadBytes = 4096;

std::string identity_of(const std::string& path) {
  if (struct stat status{}; stat(path.c_str(), &status) == 0) {
    return fmt::format("{}:{}", status.st_dev, status.st_ino);
  }
  std::error_code error;
  const auto whole = std::filesystem::weakly_canonical(std::filesystem::absolute(path), error);
  return error ? path : whole.string();
}

[[noreturn]] void refuse_to_write(const std::string& path, std::string_view reason) {
  throw InputError(fmt::format("cannot write '{}': {}", path, reason));
}

void check_creatable(const Destination& destination) {
  std::string folder = parent_folder(destination.path);
  while (destination.kind.makes_folders && folder != "." && access(folder.c_str(), F_OK) != 0 &&
         errno == ENOENT) {
    folder = parent_folder(folder);
  }
  if (access((folder + "/.").c_str(), W_OK) != 0) {
    refuse_to_write(destination.path, std::strerror(errno));
  }
}

}  // namespace

std::string file_head(const std::string& path) {
  // Reading a pipe would use it up.
  if (std::error_code error; !std::filesystem::is_regular_file(path, error)) return "";
  std::string head(kHeadBytes, '\0');
  head.resize(std::ifstream(path, std::ios::binary).read(head.data(), kHeadBytes).gcount());
  return clean_text(head);
}

void FileClaims::read(const std::string& path) {
  if (std::error_code error; !std::filesystem::is_regular_file(path, error)) return;
  check_not_both(reads_.emplace(identity_of(path), path).first->first);
}

void FileClaims::write(const Destination& destination) {
  const auto& [path, kind] = destination;
  if (path.empty()) return;
  const std::string identity = path == "-" ? path : identity_of(path);
  if (!writes_.emplace(identity, path).second) {
    throw InputError(fmt::format("two outputs cannot both go to '{}'", path));
  }
  if (path == "-") return;
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return check_creatable(destination);
  if (S_ISDIR(status.st_mode)) refuse_to_write(path, "it is a folder");
  if (!S_ISREG(status.st_mode)) return;
  replaces_a_file_ = true;
  check_not_both(identity);
  if (status.st_size == 0) return;
  const std::string head = file_head(path);
  const bool is_blank =
      std::cmp_less(status.st_size, kHeadBytes) && !head.empty() && trimmed(head).empty();
  if (is_blank || kind.matches(path, head)) return;
  refuse_to_write(path, fmt::format("it is not {}, so it is kept", kind.name));
}

void FileClaims::write(std::span<const Destination> destinations) {
  for (const Destination& destination : destinations) write(destination);
}

void FileClaims::check_not_both(const std::string& identity) const {
  if (!reads_.contains(identity) || !writes_.contains(identity)) return;
  refuse_to_write(writes_.at(identity),
                  fmt::format("that would replace the input '{}'", reads_.at(identity)));
}

}  // namespace kw
