#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "ir/scalar.h"

namespace kw {

/// A fill of any element size, from what both vendors offer: `set(to, value, width, count)` for
/// widths of 1, 2 and 4 bytes, and `copy(to, from, bytes)`, ordered in one stream.
template <class Set, class Copy>
void fill_on_gpu(void* to, Scalar value, std::size_t count, Set set, Copy copy) {
  if (count == 0) return;
  const auto low = static_cast<std::uint32_t>(value.bits);
  const auto high = static_cast<std::uint32_t>(value.bits >> 32);
  if (const int width = size_of(value.dtype); width < 8) {
    set(to, low, width, count);
  } else if (low == high) {
    set(to, low, 4, 2 * count);
  } else {
    auto* bytes = static_cast<char*>(to);
    set(bytes, low, 4, 1);
    set(bytes + 4, high, 4, 1);
    for (std::size_t done = 1; done < count; done *= 2) {
      copy(bytes + 8 * done, bytes, 8 * std::min(done, count - done));
    }
  }
}

}  // namespace kw
