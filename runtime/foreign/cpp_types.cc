#include "runtime/foreign/cpp_types.h"

#include <fmt/core.h>
#include <algorithm>
#include "kernwright/error.h"

namespace kw::foreign {
namespace {

struct Spelling {
  std::string_view name;
  DType dtype;
  std::string_view header = {};
};

// A dtype's first row that suits the dialect is how we spell it.
constexpr Spelling kSpellings[] = {
    {"bool", DType::boolean},
    {"signed char", DType::i8},
    {"char", DType::i8},
    {"short", DType::i16},
    {"int", DType::i32},
    {"long long", DType::i64},
    {"long", DType::i64},
    {"unsigned char", DType::u8},
    {"unsigned short", DType::u16},
    {"unsigned int", DType::u32},
    {"unsigned long long", DType::u64},
    {"unsigned long", DType::u64},
    {"float", DType::f32},
    {"double", DType::f64},
    {"__half", DType::f16, "cuda_fp16.h"},
    {"__half", DType::f16, "hip/hip_fp16.h"},
    {"_Float16", DType::f16},
    {"half", DType::f16},
    {"__nv_bfloat16", DType::bf16, "cuda_bf16.h"},
    {"__hip_bfloat16", DType::bf16, "hip/hip_bf16.h"},
    {"hip_bfloat16", DType::bf16},
    {"__nv_fp8_e4m3", DType::f8e4m3, "cuda_fp8.h"},
    {"__hip_fp8_e4m3", DType::f8e4m3, "hip/hip_fp8.h"},
    {"__nv_fp8_e5m2", DType::f8e5m2, "cuda_fp8.h"},
    {"__hip_fp8_e5m2", DType::f8e5m2, "hip/hip_fp8.h"},
    {"__hip_fp8_e4m3_fnuz", DType::f8e4m3fnuz, "hip/hip_fp8.h"},
    {"__hip_fp8_e5m2_fnuz", DType::f8e5m2fnuz, "hip/hip_fp8.h"},
    {"__nv_fp8_e8m0", DType::f8e8m0, "cuda_fp8.h"},
};

}  // namespace

CppType cpp_type(DType dtype, Dialect dialect) {
  const auto* row = std::ranges::find_if(kSpellings, [&](const Spelling& spelling) {
    return spelling.dtype == dtype &&
           (spelling.header.empty() ||
            spelling.header.starts_with("hip") == (dialect == Dialect::hip));
  });
  if (row == std::end(kSpellings)) {
    throw InputError(fmt::format("{} has no type for {}", dialect == Dialect::hip ? "HIP" : "CUDA",
                                 to_string(dtype)));
  }
  return {std::string(row->name), std::string(row->header)};
}

std::optional<DType> dtype_named(std::string_view type) {
  const auto* row = std::ranges::find(kSpellings, type, &Spelling::name);
  return row == std::end(kSpellings) ? std::nullopt : std::optional(row->dtype);
}

std::optional<DType> dtype_of_pair(std::string_view type) {
  if (!type.starts_with("__") || !type.ends_with('2')) return std::nullopt;
  return dtype_named(type.substr(0, type.size() - 1));
}

}  // namespace kw::foreign
