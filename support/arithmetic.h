#pragma once

#include <bit>
#include <cstdint>

// Integer helpers for extents, which are positive.
namespace kw {

constexpr std::int64_t ceil_div(std::int64_t a, std::int64_t b) { return (a + b - 1) / b; }
constexpr std::int64_t round_up(std::int64_t a, std::int64_t b) { return ceil_div(a, b) * b; }

constexpr bool is_pow2(std::int64_t n) { return n > 0 && (n & (n - 1)) == 0; }

/// At least 1.
constexpr std::int64_t floor_pow2(std::int64_t n) {
  return n < 1 ? 1 : static_cast<std::int64_t>(std::bit_floor(static_cast<std::uint64_t>(n)));
}

constexpr std::int64_t ceil_pow2(std::int64_t n) { return n <= 1 ? 1 : 2 * floor_pow2(n - 1); }

constexpr std::int64_t ceil_log2(std::int64_t n) {
  return std::countr_zero(static_cast<std::uint64_t>(ceil_pow2(n)));
}

}  // namespace kw
