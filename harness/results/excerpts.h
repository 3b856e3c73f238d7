#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "harness/results/json.h"
#include "ir/diagnostic.h"
#include "kernwright/result.h"

// The source lines that findings name travel with a result, so that it can be read anywhere.
namespace kw {

/// The lines of `file` that a message names: as "k.cu:5", "k.cu(5)" or "k.cu:2, called from line
/// 6".
std::vector<int> named_lines(std::string_view message, std::string_view file);

/// The findings, then each note that is a warning, under the kind "warning".
std::vector<Finding> findings_and_warnings(const Result& result);

/// For the key `excerpts`: the lines around those that the findings and warnings name. A file goes
/// by its path, or by its name if no other has it.
JsonList named_excerpts(const Result& result, std::span<const SourceFile> files);

/// One excerpt with all of the file, or none if it is long.
JsonList whole_excerpt(const SourceFile& file);

}  // namespace kw
