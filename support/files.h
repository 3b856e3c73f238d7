#pragma once

#include <span>
#include <string>
#include <string_view>

namespace kw {

/// From the root, without "." or "..". Its folder's links are resolved, if the folder exists.
std::string absolute_path(const std::string& path);

/// Also reads pipes. Throws InputError with the path and the system's reason.
std::string read_file(const std::string& path);

/// Readers see the old contents or the new, never a part. The folder must exist. An existing file
/// keeps its permissions, a link is followed, and a pipe or device is written to directly.
/// Throws InputError with the path and the system's reason.
void write_file_atomically(const std::string& path, std::string_view bytes);
/// The same, for contents that lie in several pieces.
void write_file_atomically(const std::string& path, std::span<const std::string_view> pieces);

}  // namespace kw
