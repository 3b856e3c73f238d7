#pragma once

#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "ir/graph.h"

// The reader of `.kw` text, which docs/language.md describes. Mistakes throw InputError.
namespace kw {

struct ParseOptions {
  /// Values that replace those of `param` statements, or that sizes take. The last one for a name
  /// wins. A name that no statement declares is an error.
  std::vector<std::pair<std::string, std::string>> params = {};
};

std::vector<Graph> parse(std::shared_ptr<const SourceFile> file, const OpRegistry& registry,
                         const ParseOptions& options = {});
/// Messages call the text "<text>".
std::vector<Graph> parse_text(std::string text, const OpRegistry& registry,
                              const ParseOptions& options = {});
std::vector<Graph> parse_file(const std::string& path, const OpRegistry& registry,
                              const ParseOptions& options = {});

struct ParsedFile {
  std::string path;
  std::vector<Graph> kernels;
  /// The names that its `param` and `size` statements declare, in order.
  std::vector<std::string> params;
};

/// Each of the options' params applies to the files that declare it; one that none declares is an
/// error.
std::vector<ParsedFile> parse_files(std::span<const std::string> paths, const OpRegistry& registry,
                                    const ParseOptions& options = {});

}  // namespace kw
