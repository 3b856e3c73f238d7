#pragma once

#include <cstdint>

#include "emulator/headers/abi.h"

namespace kw::emulator {

constexpr bool is_float(Number type) { return type >= Number::e4m3; }
constexpr bool is_signed(Number type) { return type >= Number::s8 && type <= Number::s64; }

/// Computes as PTX defines it, on storage bits. An approximate instruction errs as far as it
/// may. A signed result is sign-extended.
std::uint64_t evaluate(NumericOp op, std::uint64_t a, std::uint64_t b, std::uint64_t c);

}  // namespace kw::emulator
