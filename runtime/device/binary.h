#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace kw {

enum class BinaryKind : std::uint8_t { cubin, ptx, amd_code_object, emulator_object };

/// The emulator's object exports each kernel's record under this prefix and the kernel's name.
inline constexpr std::string_view kKernelRecordPrefix = "kw.kernel.";

/// Compiled device code.
struct Binary {
  BinaryKind kind = BinaryKind::cubin;
  std::string bytes;
  bool from_cache = false;
};

struct KernelResources {
  std::string kernel;
  /// Per thread. On AMD, the vector registers.
  int registers = 0;
  /// Static shared memory, per block.
  std::int64_t shared_bytes = 0;
  /// Per thread, spills included.
  std::int64_t stack_bytes = 0;
  /// Per thread: bytes of registers stored to make room.
  std::int64_t spill_bytes = 0;

  bool operator==(const KernelResources&) const = default;
};

}  // namespace kw
