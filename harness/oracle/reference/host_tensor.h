#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "ir/graph.h"

namespace kw {

/// A tensor in host memory, laid out as its device buffer is. It owns its storage, which starts
/// uninitialised: whoever fills it touches each page first.
class HostTensor {
 public:
  /// Contiguous.
  explicit HostTensor(TensorType type);
  /// With the input's strides and offset.
  HostTensor(const Graph& graph, const Input& input);

  HostTensor clone() const;

  const TensorType& type() const { return type_; }
  DType dtype() const { return type_.dtype; }
  const Shape& shape() const { return type_.shape; }
  const IntList& strides() const { return strides_; }
  std::int64_t offset() const { return offset_; }
  /// Logical elements.
  std::int64_t size() const { return element_count(type_.shape); }

  /// The whole storage, with the offset and any gaps.
  std::int64_t storage_elements() const { return storage_elements_; }
  std::span<std::byte> bytes() { return {storage_.get(), byte_count()}; }
  std::span<const std::byte> bytes() const { return {storage_.get(), byte_count()}; }
  template <class T>
  T* data() {
    return reinterpret_cast<T*>(storage_.get());
  }
  template <class T>
  const T* data() const {
    return reinterpret_cast<const T*>(storage_.get());
  }

  /// Where in the storage the element with this row-major logical index is.
  std::int64_t position(std::int64_t flat_index) const;
  /// One element by its row-major logical index. Too slow for loops over a large tensor.
  Scalar get(std::int64_t flat_index) const;
  void set(std::int64_t flat_index, Scalar value);

 private:
  struct Free {
    void operator()(std::byte* storage) const;
  };

  HostTensor(TensorType type, IntList strides, std::int64_t offset, std::int64_t storage_elements);
  std::size_t byte_count() const { return storage_elements_ * size_of(type_.dtype); }

  TensorType type_;
  IntList strides_;
  std::int64_t offset_ = 0;
  std::int64_t storage_elements_ = 0;
  std::unique_ptr<std::byte[], Free> storage_;
};

/// The coordinates of a row-major index.
IntList unflatten(std::int64_t flat_index, const Shape& shape);

}  // namespace kw
