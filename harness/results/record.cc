#include "harness/results/record.h"

#include <algorithm>

#include "support/check.h"

namespace kw {

const Field::Value* find_field(const Record& record, std::string_view key) {
  const auto found = std::ranges::find(record, key, &Field::key);
  return found == record.end() ? nullptr : &found->value;
}

const Field::Value& field_value(const Record& record, std::string_view key) {
  const Field::Value* value = find_field(record, key);
  if (value == nullptr) internal_error("a record has no field " + std::string(key));
  return *value;
}

}  // namespace kw
