#include "support/check.h"

#include <fmt/core.h>

namespace kw {

void internal_error(std::string_view message, std::source_location where) {
  std::string_view file = where.file_name();
  file.remove_prefix(file.rfind('/') + 1);
  throw InternalError(fmt::format("internal error at {}:{}: {}", file, where.line(), message));
}

}  // namespace kw
