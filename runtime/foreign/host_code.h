#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "ir/diagnostic.h"

namespace kw::foreign {

/// How much of a file a compiler is given.
enum class Keep : std::uint8_t {
  device_code,
  /// Not the device functions that nothing names, as far as that shows without preprocessing.
  launched_code,
};

/// Replaces with spaces what only the host needs: its functions, and the types and variables that
/// nothing else refers to. Every line keeps its number, and every directive stays. `uses` is C++
/// from elsewhere whose names count as referred to. A file whose brackets do not balance is left.
void blank_host_code(std::span<SourceFile> files, const std::string& uses,
                     Keep keep = Keep::device_code);

}  // namespace kw::foreign
