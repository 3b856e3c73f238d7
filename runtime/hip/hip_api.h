#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "runtime/device/vendor_library.h"

namespace kw {

/// The HIP runtime's functions. They are declared here because a header fits only its own major
/// version, and one build serves HIP 5 to 7. The tests hold them against a real header.
struct HipApi {
  enum Status : int {
    kSuccess = 0,
    kOutOfMemory = 2,
    kInvalidImage = 200,
    kNoBinaryForGpu = 209,
    kInvalidKernelFile = 218,
    kNotFound = 500,
    kCooperativeLaunchTooLarge = 720,
  };

  enum Attribute : int {
    kClockKhz = 5,
    kIntegrated = 16,
    kL2Bytes = 19,
    kMaxBlockThreads = 56,
    kThreadsPerUnit = 57,
    kMemoryBusBits = 59,
    kMemoryClockKhz = 60,
    kUnitCount = 63,
    kSharedBytesPerBlock = 74,
    kWaveWidth = 87,
  };

  /// hipHostMallocPortable, Mapped and Coherent.
  static constexpr unsigned kPinnedForKernels = 0x4000'0003;

  /// HIP 5's hipDeviceProp_t. Later versions keep this layout for the unversioned symbol.
  struct Properties {
    char name[256];
    std::size_t memory_bytes;
    char unused[132];
    /// Such as "gfx942:sramecc+:xnack-".
    char arch[256];
    char also_unused[140];
  };

  /// Throws UnavailableError if the runtime is absent.
  static const HipApi& get();
  explicit HipApi(const std::string& path) : library(path) {}

  /// Throws UnavailableError if memory ran out, and otherwise ExecutionError.
  [[noreturn]] void fail(int status, std::string_view action) const;
  void require(int status, std::string_view action) const {
    if (status != kSuccess) fail(status, action);
  }

  SharedLibrary library;
  const char* (*error_name)(int) = library.require("hipGetErrorName");

  int (*device_count)(int*) = library.require("hipGetDeviceCount");
  int (*device_properties)(Properties*, int) = library.require("hipGetDeviceProperties");
  int (*device_attribute)(int*, Attribute, int) = library.require("hipDeviceGetAttribute");
  int (*device_get)(int*) = library.require("hipGetDevice");
  int (*device_set)(int) = library.require("hipSetDevice");
  int (*device_synchronize)() = library.require("hipDeviceSynchronize");

  int (*module_load)(void**, const void*) = library.require("hipModuleLoadData");
  int (*module_unload)(void*) = library.require("hipModuleUnload");
  int (*module_function)(void**, void*, const char*) = library.require("hipModuleGetFunction");
  int (*launch)(void* function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
                unsigned block_y, unsigned block_z, unsigned shared_bytes, void* stream,
                void** arguments, void** extra) = library.require("hipModuleLaunchKernel");
  /// Null in early releases of HIP 5.
  int (*launch_cooperative)(void* function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                            unsigned block_x, unsigned block_y, unsigned block_z,
                            unsigned shared_bytes, void* stream,
                            void** arguments) = library.find("hipModuleLaunchCooperativeKernel");

  int (*allocate)(void**, std::size_t) = library.require("hipMalloc");
  int (*release)(void*) = library.require("hipFree");
  int (*allocate_pinned)(void**, std::size_t, unsigned) = library.require("hipHostMalloc");
  int (*release_pinned)(void*) = library.require("hipHostFree");
  int (*upload)(void*, const void*, std::size_t) = library.require("hipMemcpyHtoD");
  int (*download)(void*, const void*, std::size_t) = library.require("hipMemcpyDtoH");
  int (*copy)(void*, void*, std::size_t, void*) = library.require("hipMemcpyDtoDAsync");
  int (*set8)(void*, std::uint8_t, std::size_t, void*) = library.require("hipMemsetD8Async");
  int (*set16)(void*, std::uint16_t, std::size_t, void*) = library.require("hipMemsetD16Async");
  int (*set32)(void*, std::uint32_t, std::size_t, void*) = library.require("hipMemsetD32Async");

  int (*stream_create)(void**) = library.require("hipStreamCreate");
  int (*stream_destroy)(void*) = library.require("hipStreamDestroy");
  int (*stream_synchronize)(void*) = library.require("hipStreamSynchronize");
  int (*event_create)(void**) = library.require("hipEventCreate");
  int (*event_destroy)(void*) = library.require("hipEventDestroy");
  int (*event_record)(void*, void*) = library.require("hipEventRecord");
  int (*event_synchronize)(void*) = library.require("hipEventSynchronize");
  int (*event_elapsed)(float*, void*, void*) = library.require("hipEventElapsedTime");
};

/// Makes a device current, and afterwards gives the thread back the one that it had.
class HipDeviceScope {
 public:
  HipDeviceScope(const HipApi& api, int ordinal) noexcept : api_(api) {
    int current = -1;
    api.device_get(&current);
    if (current == ordinal) return;
    previous_ = current;
    api.device_set(ordinal);
  }
  HipDeviceScope(const HipDeviceScope&) = delete;
  HipDeviceScope& operator=(const HipDeviceScope&) = delete;
  ~HipDeviceScope() {
    if (previous_ >= 0) api_.device_set(previous_);
  }

 private:
  const HipApi& api_;
  int previous_ = -1;
};

}  // namespace kw
