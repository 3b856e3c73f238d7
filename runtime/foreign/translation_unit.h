#pragma once

#include <functional>
#include <string>

#include "ir/program.h"

// The text that a compiler is given around a user's file.
namespace kw::foreign {

/// Throws InputError for a folder that does not exist.
void require_include_folders(const ForeignSource& source);

/// Without a byte-order mark, and with plain line ends. Throws InputError if it is not text.
std::string as_clean_text(const std::string& path, std::string text);

/// The same, after a directive that gives it its name.
std::string numbered_text(const std::string& path, const std::string& text);

/// The block's `define` statements, after the headers that their types need.
std::string macro_lines(const ForeignSource& source, Dialect dialect);

/// A probe for each of `kernels`.
std::string all_probes(const std::vector<std::string>& kernels);

/// The headers that a preprocessor's output says were entered, except those of the system.
/// Their folders' links are resolved.
std::vector<std::string> included_headers(std::string_view expanded);

/// Calls `compiler` with `source` and a probe for each of `kernels`. A name that is overloaded, or
/// is in another file, has no probe, so those that it rejects are left out of another try. Throws
/// its InputError if it rejects `source`.
std::string compile_with_probes(const std::string& source, const std::vector<std::string>& kernels,
                                const std::function<std::string(const std::string&)>& compiler);

}  // namespace kw::foreign
