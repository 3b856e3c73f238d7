#pragma once

#include <string>
#include <string_view>

#include "harness/results/json.h"

// Objects of plain values, one to a line, as the database and the journal hold them.
namespace kw {

/// Throws InputError unless the line is a JSON object of strings, numbers and booleans.
Json parse_json_line(std::string_view line);

/// These throw InputError if the field is absent or of another type.
std::string text_field(const Json& record, std::string_view key);
double number_field(const Json& record, std::string_view key);

}  // namespace kw
