#pragma once

#include <cstdio>
#include <span>
#include <string>
#include <string_view>

// Where reports go: to a path, to stdout for "-", or nowhere for an empty one.
namespace kw {

/// Throws InputError now if a report could not be written at the end, or if two go to one place.
void check_destinations(std::span<const std::string> paths);

/// Replaces a file atomically. Throws InputError.
void write_report(const std::string& path, std::string_view text);

/// Flushes, and throws InputError if the text could not be written.
void write_stream(std::FILE* stream, std::string_view text);

}  // namespace kw
