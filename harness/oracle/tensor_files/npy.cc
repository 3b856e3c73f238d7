#include "harness/oracle/tensor_files/npy.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <optional>
#include <utility>

#include "ir/dtype.h"
#include "ir/rules.h"
#include "support/check.h"
#include "support/files.h"

namespace kw {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";

/// NumPy's type codes, without the byte order.
constexpr std::pair<std::string_view, DType> kTypeCodes[] = {
    {"b1", DType::boolean}, {"i1", DType::i8},         {"i2", DType::i16},
    {"i4", DType::i32},     {"i8", DType::i64},        {"u1", DType::u8},
    {"u2", DType::u16},     {"u4", DType::u32},        {"u8", DType::u64},
    {"f2", DType::f16},     {"f4", DType::f32},        {"f8", DType::f64},
    {"V2", DType::bf16},    {"V1", DType::f8e4m3},     {"V1", DType::f8e5m2},
    {"f1", DType::f8e5m2},  {"V1", DType::f8e4m3fnuz}, {"V1", DType::f8e5m2fnuz},
    {"V1", DType::f8e8m0},
};

DType parse_type_code(std::string_view code, DType expected) {
  std::optional<DType> found;
  for (const auto& [spelling, dtype] : kTypeCodes) {
    if (spelling == code && (!found || dtype == expected)) found = dtype;
  }
  if (!found) throw InputError(fmt::format("NumPy's dtype '{}' is not supported", code));
  return *found;
}

/// Reads the Python dictionary that describes the array.
class HeaderReader {
 public:
  explicit HeaderReader(std::string_view text) : rest_(text) {}

  bool accept(std::string_view token) {
    skip_spaces();
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!accept(token)) fail(fmt::format("'{}'", token));
  }

  std::string_view string() {
    const char quote = accept("'") ? '\'' : accept("\"") ? '"' : '\0';
    const std::size_t end = rest_.find(quote);
    if (quote == '\0' || end == std::string_view::npos) fail("a string");
    const std::string_view text = rest_.substr(0, end);
    rest_.remove_prefix(end + 1);
    return text;
  }

  bool boolean() {
    if (accept("True")) return true;
    expect("False");
    return false;
  }

  Shape shape() {
    Shape extents;
    for (expect("("); !accept(")"); accept(",")) {
      if (extents.size() == kMaxRank) {
        throw InputError(fmt::format("its rank is above the limit of {}", kMaxRank));
      }
      std::int64_t& extent = extents.emplace_back();
      const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), extent);
      if (error != std::errc{} || extent < 0) fail("an extent");
      rest_.remove_prefix(end - rest_.data());
      accept("L");  // Python 2's long integers.
    }
    return extents;
  }

 private:
  void skip_spaces() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
  }

  [[noreturn]] static void fail(std::string_view expected) {
    throw InputError(fmt::format("its header is damaged: expected {}", expected));
  }

  std::string_view rest_;
};

StoredTensor parse_header(std::string_view text, DType expected) {
  HeaderReader reader(text);
  std::optional<std::string_view> descr;
  std::optional<bool> fortran_order;
  std::optional<Shape> shape;
  for (reader.expect("{"); !reader.accept("}"); reader.accept(",")) {
    const std::string_view key = reader.string();
    reader.expect(":");
    if (key == "descr") {
      if (reader.accept("[")) throw InputError("structured arrays are not supported");
      descr = reader.string();
    } else if (key == "fortran_order") {
      fortran_order = reader.boolean();
    } else if (key == "shape") {
      shape = reader.shape();
    } else {
      throw InputError(fmt::format("its header has the unknown key '{}'", key));
    }
  }
  if (!descr || !fortran_order || !shape) {
    throw InputError("its header lacks one of descr, fortran_order and shape");
  }
  // That is how ml_dtypes saves every type of one byte but float8_e5m2. NumPy's own is '|V1'.
  if (*descr == "<V1" && expected == DType::f8e5m2) expected = DType::f8e4m3;
  const bool big_endian = descr->starts_with('>');
  if (descr->find_first_of("<>|=") == 0) descr->remove_prefix(1);
  return {.type = {parse_type_code(*descr, expected), std::move(*shape)},
          .column_major = *fortran_order,
          .big_endian = big_endian};
}

}  // namespace

StoredTensor parse_npy(std::string_view contents, DType expected) {
  if (!contents.starts_with(kMagic)) {
    throw InputError(contents.starts_with("PK") ? "it is a .npz archive, not a .npy file"
                                                : "it is not a .npy file");
  }
  const auto take = [&](std::size_t count) {
    if (contents.size() < count) throw InputError("it ends within its header");
    const std::string_view taken = contents.substr(0, count);
    contents.remove_prefix(count);
    return taken;
  };
  take(kMagic.size());
  const std::uint64_t version = little_endian(take(2).substr(0, 1));
  if (version < 1 || version > 3) {
    throw InputError(fmt::format("version {} of the .npy format is not supported", version));
  }
  StoredTensor stored = parse_header(take(little_endian(take(version == 1 ? 2 : 4))), expected);
  stored.bytes = contents;
  check_size(stored);
  return stored;
}

void write_npy(const std::string& path, const HostTensor& tensor) {
  constexpr std::size_t kPrefixBytes = 10;
  constexpr std::size_t kDataAlignment = 64;
  const auto* code =
      std::ranges::find(kTypeCodes, tensor.dtype(), &std::pair<std::string_view, DType>::second);
  check(code != std::end(kTypeCodes), "every dtype has a NumPy code");
  std::string extents;
  for (const std::int64_t extent : tensor.shape()) extents += fmt::format("{}, ", extent);
  std::string header = fmt::format("{{'descr': '{}{}', 'fortran_order': False, 'shape': ({}), }}",
                                   size_of(tensor.dtype()) == 1 ? '|' : '<', code->first, extents);
  header.append(kDataAlignment - 1 - (kPrefixBytes + header.size()) % kDataAlignment, ' ') += '\n';
  const std::array<char, 4> version_and_length{1, 0, static_cast<char>(header.size()),
                                               static_cast<char>(header.size() >> 8)};
  const std::array<std::string_view, 4> pieces{
      kMagic, {version_and_length.data(), version_and_length.size()}, header, stored_bytes(tensor)};
  write_file_atomically(path, pieces);
}

}  // namespace kw
