#pragma once

#include <source_location>
#include <string_view>

#include "kernwright/error.h"

namespace kw {

/// Throws InternalError, naming the caller's file and line.
[[noreturn]] void internal_error(std::string_view message,
                                 std::source_location where = std::source_location::current());

/// An invariant of ours. Users' mistakes throw InputError instead.
inline void check(bool holds, std::string_view invariant,
                  std::source_location where = std::source_location::current()) {
  if (!holds) internal_error(invariant, where);
}

}  // namespace kw
