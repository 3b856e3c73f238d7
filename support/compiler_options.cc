#include "support/compiler_options.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/StringSaver.h>

#include <algorithm>
#include <array>

#include "support/files.h"

namespace kw {
namespace {

struct PathOption {
  std::string_view name;
  std::string_view long_name;
};

constexpr auto kPathOptions = std::to_array<PathOption>({{"-I", "--include-path"},
                                                         {"-isystem", "--system-include"},
                                                         {"-iquote", "-iquote"},
                                                         {"-include", "--pre-include"},
                                                         {"-optf", "--options-file"}});

}  // namespace

std::vector<std::string> split_words(std::string_view line) {
  llvm::BumpPtrAllocator memory;
  llvm::StringSaver saver(memory);
  llvm::SmallVector<const char*> words;
  llvm::cl::TokenizeGNUCommandLine(line, saver, words);
  return {words.begin(), words.end()};
}

std::string join_words(std::span<const std::string> words) {
  std::string line;
  for (const std::string& word : words) {
    if (!line.empty()) line += ' ';
    for (const char c : word) {
      if (llvm::isSpace(c) || c == '\\' || c == '\'' || c == '"') line += '\\';
      line += c;
    }
  }
  return line;
}

bool takes_path(std::string_view option) {
  return std::ranges::count(kPathOptions, option, &PathOption::name) != 0;
}

std::vector<std::string> with_absolute_paths(std::span<const std::string> options,
                                             const std::string& folder) {
  std::vector<std::string> result;
  for (auto word = options.begin(); word != options.end(); ++word) {
    llvm::StringRef path = *word;
    const auto* option = std::ranges::find_if(kPathOptions, [&](const PathOption& known) {
      return path.consume_front(known.name) || path.consume_front(known.long_name);
    });
    if (option == kPathOptions.end() || (path.empty() && word + 1 == options.end())) {
      result.push_back(*word);
      continue;
    }
    if (!path.consume_front("=") && path.empty()) path = *++word;
    const std::string absolute =
        absolute_path(path.starts_with('/') ? path.str() : folder + '/' + path.str());
    result.emplace_back(option->name);
    // A header that is not here may be on the search path.
    const bool is_searched = option->name == "-include" && !llvm::sys::fs::exists(absolute);
    result.push_back(is_searched ? path.str() : absolute);
  }
  return result;
}

}  // namespace kw
