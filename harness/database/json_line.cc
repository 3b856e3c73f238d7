#include "harness/database/json_line.h"

#include <fmt/core.h>

#include "kernwright/error.h"
#include "support/json_nesting.h"

namespace kw {
Json parse_json_line(std::string_view line) {
  check_json_nesting(line);
  Json object = Json::parse(line, nullptr, /*allow_exceptions=*/false);
  if (!object.is_object()) throw InputError("the line is not a whole JSON object");
  for (const auto& [key, value] : object.items()) {
    if (value.is_structured() || value.is_null())
      throw InputError(fmt::format("\"{}\" is neither a string nor a number", key));
  }
  return object;
}

std::string text_field(const Json& record, std::string_view key) {
  if (value_or_null(record, key).is_string()) return text_or_empty(record, key);
  throw InputError(fmt::format("the line needs a string for \"{}\"", key));
}

double number_field(const Json& record, std::string_view key) {
  if (const auto number = find_number(record, key)) return *number;
  throw InputError(fmt::format("the line needs a number for \"{}\"", key));
}

}  // namespace kw
