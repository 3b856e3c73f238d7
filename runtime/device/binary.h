#pragma once

#include <cstdint>
#include <string>

namespace kw {

enum class BinaryKind : std::uint8_t { cubin, ptx, amd_code_object, emulator_object };

/// Compiled device code.
struct Binary {
  BinaryKind kind = BinaryKind::cubin;
  std::string bytes;
  bool from_cache = false;
};

}  // namespace kw
