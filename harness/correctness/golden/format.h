#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "ir/program.h"

// What a golden holds, which docs/goldens.md describes.
namespace kw::golden {

/// Every golden starts with this and its version.
inline constexpr std::string_view kSignature = "//kw: golden ";
inline constexpr int kVersion = 1;

struct Golden {
  /// Clean text.
  std::string text;
  /// The texts that it includes, by their paths from its folder. Goldens share them.
  std::map<std::string, std::string> helpers = {};

  bool operator==(const Golden&) const = default;
};

/// Holds nothing of the machine, such as an absolute path.
Golden make_golden(const Program& program);

/// Zero if the text does not start as a golden does.
int version_of(std::string_view text);

/// The paths of the helpers that a golden's text includes.
std::vector<std::string> helper_paths(std::string_view text);

/// Whether a file is named as a helper is, such as "kw_load.5f0c11ab.inc".
bool is_helper_name(std::string_view file);

/// The lines that say how the source is run, without their marks.
std::vector<std::string_view> header_lines(std::string_view text);

bool is_foreign(const Golden& golden);

/// Generated source with its helpers in place; or a foreign file, then those that it includes.
std::vector<SourceFile> source_files(const Golden& golden);

/// The `implement` block of a foreign golden. Its paths are those of `source_files`.
std::string implement_block(const Golden& golden, const std::string& kernel);

}  // namespace kw::golden
