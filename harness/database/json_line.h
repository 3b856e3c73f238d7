#pragma once

#include <string>
#include <string_view>

#include "harness/results/record.h"

// Records of plain values, one to a line, as the database and the journal hold them.
namespace kw {

/// With no line break.
std::string to_json_line(const Record& record);

/// Throws InputError unless the line is a JSON object of strings, numbers and booleans.
Record parse_json_line(std::string_view line);

/// These throw InputError if the field is absent or of another type.
const std::string& text_field(const Record& record, std::string_view key);
double number_field(const Record& record, std::string_view key);

}  // namespace kw
