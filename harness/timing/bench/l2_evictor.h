#pragma once

#include "harness/timing/bench/instruments.h"
#include "runtime/launch/loaded_program.h"

namespace kw {

/// Fills a GPU's L2 with clean lines of its own.
class L2Evictor {
 public:
  explicit L2Evictor(DeviceBackend& device, StreamHandle stream = nullptr)
      : stream_(stream),
        program_(device, eviction_program(device.info().target)),
        ballast_(device, program_.program().buffers[0].bytes()) {
    device.fill(ballast_.get(), {DType::u8, 0}, ballast_.bytes(), stream);
  }

  /// Waits for it.
  void evict() const {
    // The sink is never written, so it needs no memory of its own.
    program_.launch(std::array{ballast_.get(), ballast_.get()}, stream_);
    program_.device().synchronize(stream_);
  }

  Dim3 grid() const { return program_.program().launches[0].grid; }

 private:
  StreamHandle stream_;
  LoadedProgram program_;
  DeviceMemory ballast_;
};

}  // namespace kw
