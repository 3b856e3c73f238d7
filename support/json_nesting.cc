#include "support/json_nesting.h"

#include <fmt/core.h>

#include "kernwright/error.h"

namespace kw {

void check_json_nesting(std::string_view text) {
  constexpr int kMaxDepth = 100;
  int depth = 0;
  bool in_string = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (c == '"') {
      in_string = !in_string;
    } else if (in_string) {
      if (c == '\\') ++i;
    } else if (c == ']' || c == '}') {
      --depth;
    } else if ((c == '[' || c == '{') && ++depth > kMaxDepth) {
      throw InputError(fmt::format("its JSON nests more than {} deep", kMaxDepth));
    }
  }
}

}  // namespace kw
