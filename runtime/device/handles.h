#pragma once

#include <cstddef>
#include <memory>

#include "runtime/device/device_backend.h"

namespace kw {

/// Hands a resource back to its device, which must outlive it.
template <void (DeviceBackend::*Release)(void*) noexcept>
struct ReturnToDevice {
  DeviceBackend* device = nullptr;
  void operator()(void* handle) const noexcept { (device->*Release)(handle); }
};

class DeviceMemory {
 public:
  DeviceMemory() = default;
  /// Zero bytes give a null pointer.
  DeviceMemory(DeviceBackend& device, std::size_t bytes)
      : memory_(bytes == 0 ? nullptr : device.allocate(bytes), {&device}), bytes_(bytes) {}

  void* get() const { return memory_.get(); }
  std::size_t bytes() const { return memory_ ? bytes_ : 0; }

 private:
  std::unique_ptr<void, ReturnToDevice<&DeviceBackend::release>> memory_;
  std::size_t bytes_ = 0;
};

class Stream {
 public:
  explicit Stream(DeviceBackend& device) : stream_(device.create_stream(), {&device}) {}

  StreamHandle get() const { return stream_.get(); }
  void synchronize() const { stream_.get_deleter().device->synchronize(get()); }

 private:
  std::unique_ptr<void, ReturnToDevice<&DeviceBackend::destroy_stream>> stream_;
};

class Event {
 public:
  explicit Event(DeviceBackend& device) : event_(device.create_event(), {&device}) {}

  void* get() const { return event_.get(); }
  void record(StreamHandle stream = nullptr) { device().record_event(get(), stream); }
  /// Waits for this event.
  double us_since(const Event& start) const { return device().elapsed_us(start.get(), get()); }

 private:
  DeviceBackend& device() const { return *event_.get_deleter().device; }

  std::unique_ptr<void, ReturnToDevice<&DeviceBackend::destroy_event>> event_;
};

}  // namespace kw
