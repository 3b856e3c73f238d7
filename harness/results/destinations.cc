#include "harness/results/destinations.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>

#include "kernwright/error.h"
#include "support/files.h"
#include "support/folders.h"

namespace kw {

void check_destinations(std::span<const std::string> paths) {
  for (const std::string& path : paths) {
    if (path.empty()) continue;
    if (std::ranges::count(paths, path) > 1) {
      throw InputError(fmt::format("two reports cannot both go to '{}'", path));
    }
    if (path == "-" || access(path.c_str(), F_OK) == 0) continue;
    if (access(parent_folder(path).c_str(), W_OK) != 0) {
      throw InputError(fmt::format("cannot write '{}': {}", path, std::strerror(errno)));
    }
  }
}

void write_stream(std::FILE* stream, std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stream) != text.size() || std::fflush(stream) != 0) {
    throw InputError(fmt::format("cannot write the output: {}", std::strerror(errno)));
  }
}

void write_report(const std::string& path, std::string_view text) {
  if (path == "-") return write_stream(stdout, text);
  if (!path.empty()) write_file_atomically(path, text);
}

}  // namespace kw
