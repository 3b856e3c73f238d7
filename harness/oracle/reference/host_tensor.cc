#include "harness/oracle/reference/host_tensor.h"

#include <fmt/core.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "runtime/device/system_memory.h"
#include "support/check.h"

namespace kw {
namespace {

constexpr std::size_t kCacheLine = 64;
constexpr std::size_t kHugePage = std::size_t{2} << 20;

std::byte* allocate(std::size_t bytes, const TensorType& type) {
  const bool large = bytes >= 4 * kHugePage;
  if (large) require_system_memory(static_cast<double>(bytes), to_string(type));
  void* storage = nullptr;
  if (posix_memalign(&storage, large ? kHugePage : kCacheLine, std::max(bytes, kCacheLine)) != 0) {
    throw UnavailableError(
        fmt::format("not enough host memory for {} ({} bytes)", to_string(type), bytes));
  }
  // Only a hint: page faults otherwise cost more than filling the tensor does.
  if (large) madvise(storage, bytes, MADV_HUGEPAGE);
  return static_cast<std::byte*>(storage);
}

}  // namespace

void HostTensor::Free::operator()(std::byte* storage) const { std::free(storage); }

HostTensor::HostTensor(TensorType type, IntList strides, std::int64_t offset,
                       std::int64_t storage_elements)
    : type_(std::move(type)),
      strides_(std::move(strides)),
      offset_(offset),
      storage_elements_(storage_elements),
      storage_(allocate(byte_count(), type_)) {}

HostTensor::HostTensor(TensorType type)
    : type_(std::move(type)),
      strides_(contiguous_strides(type_.shape)),
      storage_elements_(size()),
      storage_(allocate(byte_count(), type_)) {}

HostTensor::HostTensor(const Graph& graph, const Input& input)
    : HostTensor(graph.nodes[input.node].type, input.strides, input.offset,
                 kw::storage_elements(graph, input)) {}

HostTensor HostTensor::clone() const {
  HostTensor copy(type_, strides_, offset_, storage_elements_);
  std::memcpy(copy.storage_.get(), storage_.get(), byte_count());
  return copy;
}

std::int64_t HostTensor::position(std::int64_t flat_index) const {
  check(flat_index >= 0 && flat_index < size(), "an element's index is inside its tensor");
  std::int64_t position = offset_;
  for (std::size_t axis = shape().size(); axis-- > 0;) {
    position += flat_index % shape()[axis] * strides_[axis];
    flat_index /= shape()[axis];
  }
  return position;
}

Scalar HostTensor::get(std::int64_t flat_index) const { return stored(position(flat_index)); }

void HostTensor::set(std::int64_t flat_index, Scalar value) {
  check(value.dtype == dtype(), "an element has its tensor's dtype");
  store(position(flat_index), value);
}

IntList unflatten(std::int64_t flat_index, const Shape& shape) {
  IntList index(shape.size());
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    index[axis] = flat_index % shape[axis];
    flat_index /= shape[axis];
  }
  return index;
}

}  // namespace kw
