#pragma once

#include <cstddef>

#include "runtime/device/device_backend.h"
#include "runtime/device/pcie_route.h"

namespace kw {

/// A device's ways to the host and to the other devices of its kind. Copies are only enqueued, on
/// one of this device's streams; their host memory should be pinned.
class Links {
 public:
  virtual ~Links() = default;

  virtual void upload(void* to, const void* from, std::size_t bytes, StreamHandle stream) = 0;
  virtual void download(void* to, const void* from, std::size_t bytes, StreamHandle stream) = 0;

  /// Lets this device reach the peer's memory directly. False if there is no such way.
  virtual bool connect(Links& peer) = 0;
  /// From this device's memory to the peer's.
  virtual void send(Links& peer, void* to, const void* from, std::size_t bytes,
                    StreamHandle stream) = 0;

  /// An idle link slows down, so ask just after using it.
  virtual PcieRoute pcie_route() = 0;
};

}  // namespace kw
