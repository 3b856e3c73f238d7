#pragma once

#include <cstdint>

#include "emulator/abi.h"

namespace kw::emulator {

/// Computes as PTX defines it, on storage bits. An approximate instruction errs as far as it
/// may. A signed result is sign-extended.
std::uint64_t evaluate(NumericOp op, std::uint64_t a, std::uint64_t b, std::uint64_t c);

/// PTX's `fns`: the position of the nth set bit from `base`, downwards if n is negative, or -1.
std::uint32_t nth_set_bit(std::uint32_t mask, std::uint32_t base, std::int32_t n);

}  // namespace kw::emulator
