#include "harness/results/json.h"

#include <nlohmann/json.hpp>
#include <type_traits>

#include "support/check.h"

namespace kw {
namespace {

using Json = nlohmann::ordered_json;

Json to_tree(const Record& record);

template <class T>
Json to_tree(const T& value) {
  if constexpr (std::is_same_v<T, std::vector<Record>>) {
    Json array = Json::array();
    for (const Record& item : value) array.push_back(to_tree(item));
    return array;
  } else {
    return value;
  }
}

Json to_tree(const Record& record) {
  Json object = Json::object();
  for (const Field& field : record) {
    object[field.key] = std::visit([](const auto& value) { return to_tree(value); }, field.value);
  }
  return object;
}

Record to_record(const Json& object);

Field::Value to_value(const Json& tree) {
  if (tree.is_boolean()) return tree.get<bool>();
  if (tree.is_number_integer()) return tree.get<std::int64_t>();
  if (tree.is_number_float()) return tree.get<double>();
  if (tree.is_string()) return tree.get<std::string>();
  if (!tree.is_array()) return to_record(tree);
  std::vector<Record> items;
  for (const Json& item : tree) items.push_back(to_record(item));
  return items;
}

Record to_record(const Json& object) {
  check(object.is_object(), "a message holds a record");
  Record record;
  for (const auto& [key, tree] : object.items()) record.push_back({key, to_value(tree)});
  return record;
}

}  // namespace

std::string to_json(const Record& record) {
  return to_tree(record).dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

std::string encode_record(const Record& record) {
  std::string bytes;
  Json::to_cbor(to_tree(record), bytes);
  return bytes;
}

Record decode_record(std::string_view bytes) {
  return to_record(Json::from_cbor(bytes, true, false));
}

}  // namespace kw
