#include "api/python/native/host_copy.h"

#include <cstring>
#include <span>
#include <vector>

#include "api/cpp/dlpack_tensor.h"

namespace kw::python {
namespace {

std::byte* first_element(const LaunchArgument::Described& tensor) {
  return static_cast<std::byte*>(tensor.data) + tensor.byte_offset;
}

struct Strided {
  std::byte* data;
  const std::int64_t* strides;
};

void copy_elements(Strided to, Strided from, std::span<const std::int64_t> shape, int width) {
  if (shape.empty() || (shape.size() == 1 && *to.strides == 1 && *from.strides == 1)) {
    std::memcpy(to.data, from.data, (shape.empty() ? 1 : shape[0]) * width);
    return;
  }
  for (std::int64_t i = 0; i < shape[0]; ++i) {
    copy_elements({to.data + i * *to.strides * width, to.strides + 1},
                  {from.data + i * *from.strides * width, from.strides + 1}, shape.subspan(1),
                  width);
  }
}

}  // namespace

void upload_tensor(const LaunchArgument::Described& tensor, const TensorSpec& spec,
                   const DeviceBuffer& to) {
  const int width = size_of(spec.type.dtype);
  const std::size_t offset = spec.offset * width;
  if (has_strides(tensor, spec)) {
    return to.upload(first_element(tensor), to.bytes() - offset, offset);
  }
  std::vector<std::byte> dense(to.bytes());
  copy_elements({dense.data(), spec.strides.data()},
                {first_element(tensor), strides_of(tensor).data()}, spec.type.shape, width);
  to.upload(dense.data(), dense.size());
}

void download_tensor(const DeviceBuffer& from, const TensorSpec& spec,
                     const LaunchArgument::Described& tensor) {
  if (has_strides(tensor, spec) && spec.storage_elements == element_count(spec.type.shape)) {
    return from.download(first_element(tensor), from.bytes());
  }
  const int width = size_of(spec.type.dtype);
  std::vector<std::byte> storage(from.bytes());
  from.download(storage.data(), storage.size());
  copy_elements({first_element(tensor), strides_of(tensor).data()},
                {storage.data() + spec.offset * width, spec.strides.data()}, spec.type.shape,
                width);
}

}  // namespace kw::python
