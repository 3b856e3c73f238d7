#pragma once

#include <string>
#include <string_view>

#include "ir/target.h"

namespace kw {

/// The primitives that `code` names, and those that they name, from the files in prelude/.
///
/// Those files are cut into chunks. Each starts with a line `//@ NAME`, and may use only the
/// chunks before it. The line may add `cuda`, `hip`, or `sm_80` for that architecture and later.
/// Of the chunks with one name, the last that suits the target is taken.
std::string prelude_for(std::string_view code, const Target& target);

}  // namespace kw
