#pragma once

#include <unistd.h>

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "emulator/execute/mapping.h"
#include "emulator/hosting/call_stack.h"
#include "emulator/libraries/machine/byte_set.h"
#include "emulator/libraries/machine/timeline.h"
#include "emulator/state/region.h"

namespace kw::libraries {

/// A call of the program's, or a line of a kernel.
struct Origin {
  /// Such as "by cudaMemcpyAsync", or "at k.cu:4 (kernel 'k')".
  std::string text;
  hosting::CallStack stack = {};

  auto operator<=>(const Origin&) const = default;
};

struct Usage {
  bool writes = false;
  /// Atomic or volatile, and so made to meet others like it.
  bool signals = false;
  /// By an overlapped launch, before its `griddepcontrol.wait`.
  bool early = false;
  /// An atomic does this as well as write.
  bool reads = false;

  bool operator==(const Usage&) const = default;
};

/// The bytes of one page that one piece of work has used in one way.
struct Mark {
  const Origin* origin = nullptr;
  Usage usage;
  Moment moment = {};
  ByteSet bytes = {};
};

/// `registered` memory is the program's own, which it has pinned.
enum class MemoryKind : std::uint8_t { device, managed, pinned, registered };

struct Allocation {
  MemoryKind kind = MemoryKind::device;
  std::byte* data = nullptr;
  std::uint64_t bytes = 0;
  /// Such as "buffer #3", or "the variable 'x'".
  std::string name;
  int device = 0;
  /// The context that takes it along when it ends, or null.
  const void* owner = nullptr;
  bool is_variable = false;
  bool is_constant = false;
  bool is_pooled = false;
  /// A buffer of a Loan, or a variable within a module's object.
  bool is_borrowed = false;
  unsigned flags = 0;
  const Origin* made = nullptr;
  /// Null while it lives.
  const Origin* freed = nullptr;
  /// Where it is made in a stream's order.
  Moment born = {};
  /// With a gap on either side of `data`.
  emulator::Mapping mapping;

  /// A ByteSet for each page, of what has been written. Empty if all of it counts as written.
  emulator::Mapping written;
  /// By page, the uses that the host may not have waited for.
  std::map<std::uint64_t, std::vector<Mark>> marks;
  /// Of device memory, the chunks that have been given their garbage.
  std::set<std::uint64_t> filled;

  std::uint64_t address() const { return reinterpret_cast<std::uint64_t>(data); }
  bool contains(std::uint64_t begin, std::uint64_t size) const {
    return size <= bytes && begin - address() <= bytes - size;
  }
  emulator::Region region() const { return {address(), bytes, name.c_str(), !is_constant}; }
  bool is_on_host() const { return kind == MemoryKind::pinned || kind == MemoryKind::registered; }
  /// Those that can be protected, as they hold nothing else.
  std::span<std::byte> whole_pages() const {
    if (address() % kPageBytes != 0 || sysconf(_SC_PAGESIZE) != kPageBytes) return {};
    const std::uint64_t spare = kind == MemoryKind::registered ? 0 : kPageBytes - 1;
    return {data, (bytes + spare) / kPageBytes * kPageBytes};
  }
  /// Null if all of it counts as written.
  ByteSet* written_in(std::uint64_t page) const {
    return written.data() == nullptr ? nullptr : reinterpret_cast<ByteSet*>(written.data()) + page;
  }
};

}  // namespace kw::libraries
