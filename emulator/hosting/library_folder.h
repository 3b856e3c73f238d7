#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "ir/target.h"

namespace kw::hosting {

/// The absolute path of a library that emulator/libraries builds. Throws UnavailableError if this
/// build has none.
std::string library_path(std::string_view name);

/// Whether `sanitize` has started this process, and the first GPU that it was asked for.
bool is_sanitized();
std::optional<Target> sanitized_target();

}  // namespace kw::hosting
