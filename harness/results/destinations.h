#pragma once

#include <cstdio>
#include <string>
#include <string_view>

#include "support/file_claims.h"

// Where reports go: to a path, to stdout for "-", or nowhere for an empty one.
namespace kw {

extern const FileKind kResultsFile;
extern const FileKind kMarkdownFile;
extern const FileKind kCsvFile;
extern const FileKind kNvbenchFile;
extern const FileKind kTraceFile;
extern const FileKind kPageFile;
extern const FileKind kJunitFile;

/// Replaces a file atomically. Throws InputError.
void write_report(const std::string& path, std::string_view text);

/// Flushes, and throws InputError if the text could not be written.
void write_stream(std::FILE* stream, std::string_view text);

}  // namespace kw
