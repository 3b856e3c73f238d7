#pragma once

#include <cstdint>

#include "emulator/abi.h"

// What translated code tells the hooks of execute/agent_symbols.cc.
namespace kw::emulator {

/// The flags of an arrival.
inline constexpr std::uint32_t kArrivalRelaxed = 1;
inline constexpr std::uint32_t kArrivalDrops = 2;
inline constexpr std::uint32_t kArrivalMustNotComplete = 4;

/// An arrival's state has the phase in its low word, and the pending count above it.
inline constexpr int kPendingCountShift = 32;

/// The kinds of proxy fence.
using Proxies = std::uint32_t;
inline constexpr Proxies kAsyncShared = 1;
inline constexpr Proxies kAsyncGlobal = 2;
inline constexpr Proxies kTensorMapRelease = 4;
inline constexpr Proxies kTensorMapAcquire = 8;

enum class CopyOp : std::uint8_t { copy, add, min, max, inc, dec, bit_and, bit_or, bit_xor };

/// A bulk copy, as far as the instruction's name tells. It travels as 32 bits.
struct BulkForm {
  CopyOp op = CopyOp::copy;
  /// Of a reduction with no tensor map.
  Number type = Number::u8;
  /// Zero if there is no tensor map.
  std::uint8_t axes = 0;
  bool to_global : 1 = false;
  bool from_global : 1 = false;
  /// `st.async` and `red.async`, whose source is the thread's own.
  bool from_registers : 1 = false;
  bool multicasts : 1 = false;
  /// Set from the tensor map. An H100 keeps subnormals otherwise, though the ISA says not.
  bool flushes : 1 = false;
  /// Then the coordinates are followed by the offsets within the filter.
  bool im2col : 1 = false;
  std::uint8_t unused : 2 = 0;
};
static_assert(sizeof(BulkForm) == 4);

}  // namespace kw::emulator
