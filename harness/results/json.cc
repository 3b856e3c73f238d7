#include "harness/results/json.h"

#include <fmt/core.h>

namespace kw {

std::string json_text(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace) + '\n';
}

Json joined_keys(Json first, const Json& rest) {
  if (!rest.is_null()) first.update(rest);
  return first;
}

std::string plain_text(const Json& value) {
  if (value.is_string()) return value.get<std::string>();
  if (value.is_number_float()) return fmt::format("{}", value.get<double>());
  return value.is_number() || value.is_boolean() ? value.dump() : "";
}

const Json& value_or_null(const Json& object, std::string_view key) {
  static const Json kNull;
  const auto found = object.find(std::string(key));
  return found != object.end() ? *found : kNull;
}

std::string text_or_empty(const Json& object, std::string_view key) {
  return plain_text(value_or_null(object, key));
}

std::optional<double> find_number(const Json& object, std::string_view key) {
  const Json& value = value_or_null(object, key);
  return value.is_number() ? std::optional(value.get<double>()) : std::nullopt;
}

const Json& object_or_empty(const Json& object, std::string_view key) {
  static const Json kEmpty = Json::object();
  const Json& value = value_or_null(object, key);
  return value.is_object() ? value : kEmpty;
}

const JsonList& list_or_empty(const Json& object, std::string_view key) {
  static const JsonList kEmpty;
  const Json& value = value_or_null(object, key);
  return value.is_array() ? value.get_ref<const JsonList&>() : kEmpty;
}

}  // namespace kw
