#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>

namespace kw::ptx {

/// Joins modules for one architecture into one. A name that an earlier module defines too gets a
/// suffix, so that each keeps its own; `on_clash` is told of each kernel among those. Throws
/// InputError if one is not PTX.
std::string merge_modules(std::span<const std::string> modules,
                          const std::function<void(std::string_view)>& on_clash);

}  // namespace kw::ptx
