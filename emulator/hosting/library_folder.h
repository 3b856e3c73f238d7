#pragma once

#include <string>
#include <string_view>

namespace kw::hosting {

/// The absolute path of a library that emulator/libraries builds. Throws UnavailableError if this
/// build has none.
std::string library_path(std::string_view name);

}  // namespace kw::hosting
