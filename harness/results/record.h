#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace kw {

struct Field;
/// A JSON object, in order.
using Record = std::vector<Field>;

struct Field {
  using Value = std::variant<bool, std::int64_t, double, std::string, Record, std::vector<Record>>;

  std::string key;
  Value value;
};

/// Null if there is none.
const Field::Value* find_field(const Record& record, std::string_view key);
/// Throws InternalError if there is none.
const Field::Value& field_value(const Record& record, std::string_view key);

/// The field must exist and hold a T.
template <class T>
const T& field(const Record& record, std::string_view key) {
  return std::get<T>(field_value(record, key));
}

}  // namespace kw
