#pragma once

#include <concepts>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <string_view>

/// Makes the named members of a struct its JSON keys. It is nlohmann's own macro, but for ordered
/// JSON, and as templates so that only a file that converts the struct pays for compiling them.
#define KW_JSON_FIELDS(Type, ...)                                              \
  template <std::same_as<::kw::Json> AnyJson>                                  \
  void to_json(AnyJson& nlohmann_json_j, const Type& nlohmann_json_t) {        \
    NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(NLOHMANN_JSON_TO, __VA_ARGS__))   \
  }                                                                            \
  template <std::same_as<::kw::Json> AnyJson>                                  \
  void from_json(const AnyJson& nlohmann_json_j, Type& nlohmann_json_t) {      \
    NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(NLOHMANN_JSON_FROM, __VA_ARGS__)) \
  }

template <class T>
struct nlohmann::adl_serializer<std::optional<T>> {
  static void to_json(ordered_json& json, const std::optional<T>& value) {
    if (value) json = *value;
  }
  static void from_json(const ordered_json& json, std::optional<T>& value) {
    value = json.is_null() ? std::nullopt : std::optional(json.get<T>());
  }
};

namespace kw {

using Json = nlohmann::ordered_json;
using JsonList = Json::array_t;

/// With a final newline, and all on one line for an indent of -1. A number that is not finite
/// becomes null, and a byte that is not UTF-8 becomes U+FFFD.
std::string json_text(const Json& json, int indent = 2);

/// The keys of `first`, then those of `rest`. Either may be null.
Json joined_keys(Json first, const Json& rest);

/// A number in its shortest exact form, or the text itself. Empty for an object, a list or null.
std::string plain_text(const Json& value);

// A later Kernwright or another program may have written a file, so these take a key that is absent
// or of another type as empty.
const Json& value_or_null(const Json& object, std::string_view key);
std::string text_or_empty(const Json& object, std::string_view key);
std::optional<double> find_number(const Json& object, std::string_view key);
const Json& object_or_empty(const Json& object, std::string_view key);
const JsonList& list_or_empty(const Json& object, std::string_view key);

}  // namespace kw
