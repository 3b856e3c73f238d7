#include "harness/oracle/tensor_files/stored_tensor.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "support/check.h"

namespace kw {
namespace {

static_assert(std::endian::native == std::endian::little);

IntList strides_of(const StoredTensor& stored) {
  const Shape& shape = stored.type.shape;
  if (!stored.column_major) return contiguous_strides(shape);
  const IntList reversed = contiguous_strides({shape.rbegin(), shape.rend()});
  return {reversed.rbegin(), reversed.rend()};
}

/// Calls `visit(place, bits, index)` with each element of `stored` and its place in `to`.
template <class Visit>
void for_each_element(HostTensor& to, const StoredTensor& stored, Visit visit) {
  const Shape& shape = to.shape();
  const IntList from_strides = strides_of(stored);
  const int width = size_of(to.dtype());
  IntList index(shape.size());
  std::int64_t from = 0;
  std::int64_t place = to.offset();
  for (std::int64_t left = to.size(); left > 0; --left) {
    std::uint64_t bits = little_endian(stored.bytes.substr(from * width, width));
    if (stored.big_endian) bits = __builtin_bswap64(bits) >> (64 - 8 * width);
    if (to.dtype() == DType::boolean) bits = bits == 0 ? 0 : 1;
    visit(to.bytes().data() + place * width, bits, index);
    for (std::size_t axis = shape.size(); axis-- > 0;) {
      const std::int64_t step = index[axis] + 1 < shape[axis] ? 1 : -index[axis];
      index[axis] += step;
      from += step * from_strides[axis];
      place += step * to.strides()[axis];
      if (step == 1) break;
    }
  }
}

}  // namespace

std::uint64_t little_endian(std::string_view bytes) {
  std::uint64_t value = 0;
  std::memcpy(&value, bytes.data(), std::min(bytes.size(), sizeof value));
  return value;
}

void check_size(const StoredTensor& stored) {
  const std::size_t width = size_of(stored.type.dtype);
  const std::size_t elements = element_count(stored.type.shape);
  if (stored.bytes.size() % width != 0 || stored.bytes.size() / width != elements) {
    throw InputError(fmt::format("{} has {} elements of {} bytes, but there are {} bytes of data",
                                 to_string(stored.type), elements, width, stored.bytes.size()));
  }
}

void load_into(HostTensor& to, const StoredTensor& stored) {
  check(to.type() == stored.type, "a tensor is loaded into one of its own type");
  const bool dense = to.offset() == 0 && to.strides() == contiguous_strides(to.shape());
  if (dense && !stored.column_major && !stored.big_endian && to.dtype() != DType::boolean) {
    std::memcpy(to.bytes().data(), stored.bytes.data(), stored.bytes.size());
    return;
  }
  const int width = size_of(to.dtype());
  std::ranges::fill(to.bytes(), std::byte{0});
  for_each_element(to, stored, [&](std::byte* place, std::uint64_t bits, const IntList&) {
    std::memcpy(place, &bits, width);
  });
  if (dense) return;
  for_each_element(to, stored, [&](std::byte* place, std::uint64_t bits, const IntList& index) {
    if (std::memcmp(place, &bits, width) == 0) return;
    throw InputError(fmt::format(
        "with strides {}, element {} shares its memory with a later one that has another value",
        format_list(to.strides()), format_list(index)));
  });
}

std::string_view stored_bytes(const HostTensor& tensor) {
  check(tensor.storage_elements() == tensor.size(), "only contiguous tensors are saved");
  return {tensor.data<char>(), tensor.bytes().size()};
}

}  // namespace kw
