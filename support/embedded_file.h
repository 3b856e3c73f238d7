#pragma once

#include <string_view>

namespace kw {

/// A source file that cmake/Embed.cmake has compiled into the library.
struct EmbeddedFile {
  std::string_view name;
  std::string_view text;
};

}  // namespace kw
