#include "harness/database/json_line.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>
#include <type_traits>

#include "support/check.h"
#include "support/json_nesting.h"

namespace kw {
namespace {

using Json = nlohmann::ordered_json;

template <class T>
const T* typed_field(const Record& record, std::string_view key) {
  return std::get_if<T>(find_field(record, key));
}

}  // namespace

std::string to_json_line(const Record& record) {
  Json object = Json::object();
  for (const Field& field : record) {
    std::visit(
        [&]<class T>(const T& value) {
          if constexpr (std::is_arithmetic_v<T> || std::is_same_v<T, std::string>) {
            object[field.key] = value;
          } else {
            internal_error("a line holds only plain values");
          }
        },
        field.value);
  }
  return object.dump(-1, ' ', false, Json::error_handler_t::replace);
}

Record parse_json_line(std::string_view line) {
  check_json_nesting(line);
  const Json object = Json::parse(line, nullptr, /*allow_exceptions=*/false);
  if (!object.is_object()) throw InputError("the line is not a whole JSON object");
  Record record;
  for (const auto& [key, value] : object.items()) {
    if (value.is_string()) {
      record.push_back({key, value.get<std::string>()});
    } else if (value.is_number()) {
      record.push_back({key, value.get<double>()});
    } else if (value.is_boolean()) {
      record.push_back({key, value.get<bool>()});
    } else {
      throw InputError(fmt::format("\"{}\" is neither a string nor a number", key));
    }
  }
  return record;
}

const std::string& text_field(const Record& record, std::string_view key) {
  if (const auto* text = typed_field<std::string>(record, key)) return *text;
  throw InputError(fmt::format("the line needs a string for \"{}\"", key));
}

double number_field(const Record& record, std::string_view key) {
  if (const auto* number = typed_field<double>(record, key)) return *number;
  throw InputError(fmt::format("the line needs a number for \"{}\"", key));
}

}  // namespace kw
