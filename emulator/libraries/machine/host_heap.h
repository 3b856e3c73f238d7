#pragma once

#include <cstdint>
#include <optional>

namespace kw::libraries {

/// How many of those bytes of the host lie within their block from `malloc` or `new`, if not all
/// do. It knows the blocks only where loader/heap.c is in use.
std::optional<std::uint64_t> bytes_within_heap_block(std::uint64_t address, std::uint64_t bytes);

}  // namespace kw::libraries
