#pragma once

#include <cstdint>
#include <memory>

#include "runtime/cuda/driver.h"

// Living beside CUDA graphs. A capture may be under way in any thread, and no call tells of all.
namespace kw {

/// Lets this thread make calls that a capture in the global mode would take for mistakes.
class RelaxedCapture {
 public:
  explicit RelaxedCapture(const CudaDriver& driver) noexcept : driver_(driver) { exchange(); }
  RelaxedCapture(const RelaxedCapture&) = delete;
  RelaxedCapture& operator=(const RelaxedCapture&) = delete;
  ~RelaxedCapture() { exchange(); }

 private:
  void exchange() noexcept { driver_.exchange_capture_mode(&mode_); }

  const CudaDriver& driver_;
  CUstreamCaptureMode mode_ = CU_STREAM_CAPTURE_MODE_RELAXED;
};

/// Zero unless the stream is being captured.
std::uint64_t capture_id(const CudaDriver& driver, CUstream stream);

/// Holds `owner` until the graph that the stream is being captured into is gone, with all that was
/// made from it. Its destructor must not call the driver.
void retain_in_graph(const CudaDriver& driver, CUstream stream, std::shared_ptr<void> owner);

// Freeing waits for the kernels that are running, so destructors only take note, and call nothing.
void free_later(CUcontext context, CUmodule module) noexcept;
void free_later(CUcontext context, CUdeviceptr memory) noexcept;
void free_leftovers(const CudaDriver& driver) noexcept;

}  // namespace kw
