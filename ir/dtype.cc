#include "ir/dtype.h"

#include <algorithm>
#include <array>
#include <cstddef>

namespace kw {
namespace {

enum class Family : std::uint8_t { boolean, signed_integer, unsigned_integer, floating };

struct Row {
  std::string_view name;
  /// As NumPy and PyTorch spell it.
  std::string_view long_name;
  int bytes;
  Family family;
};

// In the order of DType.
constexpr auto kRows = std::to_array<Row>({
    {"bool", "bool", 1, Family::boolean},
    {"i8", "int8", 1, Family::signed_integer},
    {"i16", "int16", 2, Family::signed_integer},
    {"i32", "int32", 4, Family::signed_integer},
    {"i64", "int64", 8, Family::signed_integer},
    {"u8", "uint8", 1, Family::unsigned_integer},
    {"u16", "uint16", 2, Family::unsigned_integer},
    {"u32", "uint32", 4, Family::unsigned_integer},
    {"u64", "uint64", 8, Family::unsigned_integer},
    {"f16", "float16", 2, Family::floating},
    {"bf16", "bfloat16", 2, Family::floating},
    {"f32", "float32", 4, Family::floating},
    {"f64", "float64", 8, Family::floating},
    {"f8e4m3", "float8_e4m3fn", 1, Family::floating},
    {"f8e5m2", "float8_e5m2", 1, Family::floating},
    {"f8e4m3fnuz", "float8_e4m3fnuz", 1, Family::floating},
    {"f8e5m2fnuz", "float8_e5m2fnuz", 1, Family::floating},
    {"f8e8m0", "float8_e8m0fnu", 1, Family::floating},
});

static_assert(kRows.size() == kDTypeCount);

constexpr auto kDTypes = [] {
  std::array<DType, kRows.size()> dtypes{};
  for (std::size_t i = 0; i < dtypes.size(); ++i) dtypes[i] = static_cast<DType>(i);
  return dtypes;
}();

const Row& row(DType dtype) { return kRows.at(static_cast<std::size_t>(dtype)); }

}  // namespace

std::string_view to_string(DType dtype) { return row(dtype).name; }
int size_of(DType dtype) { return row(dtype).bytes; }

std::span<const DType> all_dtypes() { return kDTypes; }

std::optional<DType> parse_dtype(std::string_view name) {
  for (const DType dtype : kDTypes) {
    if (name == row(dtype).name || name == row(dtype).long_name) return dtype;
  }
  return std::nullopt;
}

std::vector<std::string_view> dtype_spellings() {
  std::vector<std::string_view> names(2 * kRows.size());
  const auto long_names = std::ranges::transform(kRows, names.begin(), &Row::name).out;
  std::ranges::transform(kRows, long_names, &Row::long_name);
  return names;
}

bool is_float(DType dtype) { return row(dtype).family == Family::floating; }
bool is_fp8(DType dtype) { return is_float(dtype) && size_of(dtype) == 1; }
bool is_fnuz(DType dtype) { return dtype == DType::f8e4m3fnuz || dtype == DType::f8e5m2fnuz; }

bool has_sign_bit(DType dtype) { return is_float(dtype) && dtype != DType::f8e8m0; }

bool is_integer(DType dtype) { return is_signed_integer(dtype) || is_unsigned_integer(dtype); }
bool is_signed_integer(DType dtype) { return row(dtype).family == Family::signed_integer; }
bool is_unsigned_integer(DType dtype) { return row(dtype).family == Family::unsigned_integer; }

DType compute_type(DType dtype) {
  return is_float(dtype) && size_of(dtype) < 4 ? DType::f32 : dtype;
}

std::int64_t smallest_integer(DType dtype) {
  return is_signed_integer(dtype) ? -static_cast<std::int64_t>(largest_integer(dtype)) - 1 : 0;
}

std::uint64_t largest_integer(DType dtype) {
  if (dtype == DType::boolean) return 1;
  return ~std::uint64_t{0} >> (64 - 8 * size_of(dtype) + (is_signed_integer(dtype) ? 1 : 0));
}

}  // namespace kw
