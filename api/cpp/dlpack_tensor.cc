#include "api/cpp/dlpack_tensor.h"

#include <dlpack/dlpack.h>
#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "ir/dtype.h"
#include "ir/graph.h"
#include "ir/rules.h"

namespace kw {
namespace {

using Described = LaunchArgument::Described;

// Newer than some of the headers that we are built with.
constexpr std::uint64_t kReadOnlyFlag = 1;
constexpr int kBoolCode = 6;
constexpr std::pair<DType, int> kFloat8Codes[] = {{DType::f8e4m3, 10},
                                                  {DType::f8e4m3fnuz, 11},
                                                  {DType::f8e5m2, 12},
                                                  {DType::f8e5m2fnuz, 13},
                                                  {DType::f8e8m0, 14}};

bool has_dtype(const Described& tensor, DType dtype) {
  return tensor.type_code == dlpack_type_code(dtype) && tensor.bits == 8 * size_of(dtype) &&
         tensor.lanes == 1;
}

DType dtype_of(const Described& tensor) {
  for (const DType dtype : all_dtypes()) {
    if (has_dtype(tensor, dtype)) return dtype;
  }
  throw InputError(fmt::format("no dtype has DLPack's type code {} with {} bits and {} lane(s)",
                               tensor.type_code, tensor.bits, tensor.lanes));
}

std::string place_name(int device_type, int device_id) {
  if (device_type == kDLCPU) return "the CPU";
  if (device_type == kDLCUDA) return fmt::format("cuda:{}", device_id);
  if (device_type == kDLROCM) return fmt::format("hip:{}", device_id);
  return fmt::format("DLPack's device type {}", device_type);
}

}  // namespace

int dlpack_type_code(DType dtype) {
  if (dtype == DType::boolean) return kBoolCode;
  if (dtype == DType::bf16) return kDLBfloat;
  for (const auto& [float8, code] : kFloat8Codes) {
    if (dtype == float8) return code;
  }
  if (is_float(dtype)) return kDLFloat;
  return is_signed_integer(dtype) ? kDLInt : kDLUInt;
}

bool is_read_only(const Described& tensor) { return (tensor.flags & kReadOnlyFlag) != 0; }

IntList strides_of(const Described& tensor) {
  if (tensor.strides != nullptr) return {tensor.strides, tensor.strides + tensor.rank};
  return contiguous_strides({tensor.shape, tensor.shape + tensor.rank});
}

void check_type(const Described& tensor, const TensorType& type) {
  if (tensor.major_version != 1) {
    throw InputError(fmt::format("it is of DLPack's version {}, not 1", tensor.major_version));
  }
  if (static_cast<std::size_t>(tensor.rank) > kMaxRank ||
      (tensor.rank > 0 && tensor.shape == nullptr)) {
    throw InputError(fmt::format("it must be {}, but has rank {}{}", to_string(type), tensor.rank,
                                 tensor.shape == nullptr ? " and no shape" : ""));
  }
  const std::span shape(tensor.shape, tensor.rank);
  if (!has_dtype(tensor, type.dtype) || !std::ranges::equal(shape, type.shape)) {
    const TensorType given{dtype_of(tensor), {shape.begin(), shape.end()}};
    throw InputError(fmt::format("it must be {}, but is {}", to_string(type), to_string(given)));
  }
}

void check_place(const Described& tensor, const DeviceInfo& device) {
  const int given = tensor.device_type;
  int own = kDLCPU;
  bool is_reachable = given == kDLCPU;
  if (device.kind != DeviceKind::emulator) {
    const bool cuda = device.kind == DeviceKind::cuda;
    own = cuda ? kDLCUDA : kDLROCM;
    is_reachable = (given == own && tensor.device_id == device.ordinal) ||
                   (cuda ? given == kDLCUDAManaged || given == kDLCUDAHost : given == kDLROCMHost);
  }
  if (is_reachable) return;
  throw InputError(fmt::format("it is on {}, but the kernel runs on {}",
                               place_name(given, tensor.device_id),
                               place_name(own, device.ordinal)));
}

bool has_strides(const Described& tensor, const TensorSpec& spec) {
  const IntList dense = tensor.strides == nullptr ? strides_of(tensor) : IntList{};
  const std::int64_t* strides = tensor.strides != nullptr ? tensor.strides : dense.data();
  for (std::size_t axis = 0; axis < spec.strides.size(); ++axis) {
    // Frameworks give an axis of one element any stride.
    if (spec.type.shape[axis] != 1 && strides[axis] != spec.strides[axis]) return false;
  }
  return true;
}

void check_strides(const Described& tensor, const TensorSpec& spec) {
  if (has_strides(tensor, spec)) return;
  throw InputError(fmt::format("its strides must be {}, but are {}", format_list(spec.strides),
                               format_list(strides_of(tensor))));
}

void* storage_start(const Described& tensor, const TensorSpec& spec) {
  if (tensor.data == nullptr) return nullptr;
  return reinterpret_cast<void*>(reinterpret_cast<std::uintptr_t>(tensor.data) +
                                 tensor.byte_offset - spec.offset * size_of(spec.type.dtype));
}

void* dlpack_storage(const Described& tensor, const TensorSpec& spec, const DeviceInfo& device) {
  check_type(tensor, spec.type);
  if (spec.storage_elements == 0) return nullptr;
  check_place(tensor, device);
  check_strides(tensor, spec);
  return storage_start(tensor, spec);
}

}  // namespace kw
