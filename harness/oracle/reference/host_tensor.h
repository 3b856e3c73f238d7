#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <type_traits>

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

  /// Calls `action` with a value of the unsigned type that is as wide as an element.
  template <class Action>
  std::invoke_result_t<Action, std::uint8_t> visit_bits(Action&& action) const {
    if (width_ == 4) return action(std::uint32_t{});
    if (width_ == 2) return action(std::uint16_t{});
    return width_ == 8 ? action(std::uint64_t{}) : action(std::uint8_t{});
  }

  /// Where in the storage the element with this row-major logical index is.
  std::int64_t position(std::int64_t flat_index) const;
  /// One element by its place in the storage.
  Scalar stored(std::int64_t position) const {
    return {dtype(),
            visit_bits([&]<class Bits>(Bits) -> std::uint64_t { return data<Bits>()[position]; })};
  }
  void store(std::int64_t position, Scalar value) {
    visit_bits([&]<class Bits>(Bits) { data<Bits>()[position] = static_cast<Bits>(value.bits); });
  }
  /// One element by its row-major logical index. Too slow for loops over a large tensor.
  Scalar get(std::int64_t flat_index) const;
  void set(std::int64_t flat_index, Scalar value);

 private:
  struct Free {
    void operator()(std::byte* storage) const;
  };

  HostTensor(TensorType type, IntList strides, std::int64_t offset, std::int64_t storage_elements);
  std::size_t byte_count() const { return storage_elements_ * width_; }

  TensorType type_;
  int width_ = size_of(type_.dtype);
  IntList strides_;
  std::int64_t offset_ = 0;
  std::int64_t storage_elements_ = 0;
  std::unique_ptr<std::byte[], Free> storage_;
};

/// The coordinates of a row-major index.
IntList unflatten(std::int64_t flat_index, const Shape& shape);

}  // namespace kw
