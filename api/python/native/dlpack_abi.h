#pragma once

#include <dlpack/dlpack.h>

#include <cstdint>

// The layouts that DLPack 1.x fixes, which are newer than some headers that we are built with.
namespace kw::python::dlpack {

struct Version {
  std::uint32_t major;
  std::uint32_t minor;
};

/// `DLManagedTensorVersioned`.
struct VersionedTensor {
  Version version;
  void* manager;
  void (*deleter)(VersionedTensor*);
  std::uint64_t flags;
  DLTensor dl_tensor;
};

/// `DLPackExchangeAPI`. Its functions return 0, or else set a Python exception.
struct Exchange {
  Version version;
  const void* older;
  const void* allocate;
  const void* export_owned;
  const void* import_owned;
  int (*borrow)(void* object, DLTensor* tensor);
  int (*current_stream)(DLDeviceType type, std::int32_t ordinal, void** stream);
};

}  // namespace kw::python::dlpack
