#include "ir/float_formats.h"

#include "support/check.h"

namespace kw {

const FloatFormat& float_format(DType dtype) {
  switch (dtype) {
    case DType::f16:
      return kF16Format;
    case DType::bf16:
      return kBf16Format;
    case DType::f32:
      return kF32Format;
    case DType::f64:
      return kF64Format;
    case DType::f8e4m3:
      return kF8e4m3Format;
    case DType::f8e5m2:
      return kF8e5m2Format;
    case DType::f8e4m3fnuz:
      return kF8e4m3fnuzFormat;
    case DType::f8e5m2fnuz:
      return kF8e5m2fnuzFormat;
    case DType::f8e8m0:
      return kF8e8m0Format;
    default:
      internal_error("only a float type has a float format");
  }
}

}  // namespace kw
