#pragma once

#include <cstdint>

#include "emulator/state/region.h"
#include "emulator/state/thread.h"

namespace kw::emulator {

/// Follows a checked launch's use of global memory, for one who knows more of that memory than the
/// launch does. Both functions are called before the access is made.
class Observer {
 public:
  virtual ~Observer() = default;

  /// To a region that has a shadow.
  virtual void access(const Thread& thread, const Region& region, std::uint64_t offset,
                      std::uint64_t bytes, AccessMode mode) = 0;
  /// To an address in no region. Returns true to let it be made, and false for a fault.
  virtual bool stray(const Thread& thread, std::uint64_t address, std::uint64_t bytes,
                     AccessMode mode) = 0;
};

}  // namespace kw::emulator
