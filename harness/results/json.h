#pragma once

#include <string>
#include <string_view>

#include "harness/results/record.h"

namespace kw {

/// Indented, with a final newline. A number that is not finite becomes null, and a byte that is
/// not UTF-8 becomes U+FFFD.
std::string to_json(const Record& record);

/// A binary form (CBOR) that loses nothing, for another process of ours.
std::string encode_record(const Record& record);
/// Throws InternalError if the bytes are not from `encode_record`.
Record decode_record(std::string_view bytes);

}  // namespace kw
