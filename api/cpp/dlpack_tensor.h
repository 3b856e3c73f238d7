#pragma once

#include "ir/graph.h"
#include "kernwright/argument.h"
#include "kernwright/kernel.h"
#include "runtime/device/device_backend.h"

namespace kw {

/// The start of the tensor's storage, `spec.offset` elements before its first. Throws InputError
/// with the cause unless it is on `device` and has the spec's dtype, shape and strides.
void* dlpack_storage(const LaunchArgument::Described& tensor, const TensorSpec& spec,
                     const DeviceInfo& device);

/// Its parts. `check_type` comes first: it also vouches for the version and the rank.
void check_type(const LaunchArgument::Described& tensor, const TensorType& type);
void check_place(const LaunchArgument::Described& tensor, const DeviceInfo& device);
void check_strides(const LaunchArgument::Described& tensor, const TensorSpec& spec);
bool has_strides(const LaunchArgument::Described& tensor, const TensorSpec& spec);
void* storage_start(const LaunchArgument::Described& tensor, const TensorSpec& spec);

/// In elements, also where the tensor leaves them out.
IntList strides_of(const LaunchArgument::Described& tensor);

int dlpack_type_code(DType dtype);

bool is_read_only(const LaunchArgument::Described& tensor);

}  // namespace kw
