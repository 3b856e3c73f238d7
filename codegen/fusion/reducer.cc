#include "codegen/fusion/reducer.h"

#include <algorithm>
#include <array>
#include <limits>

#include "support/check.h"

namespace kw {
namespace {

// A cast saturates, so these are also the ends of an integer type's range.
Scalar highest(DType dtype) {
  return Scalar::from_double(dtype, std::numeric_limits<double>::infinity());
}
Scalar lowest(DType dtype) {
  return Scalar::from_double(dtype, -std::numeric_limits<double>::infinity());
}

}  // namespace

std::string_view Reducer::name() const {
  constexpr std::array kNames = {"sum",    "prod",    "max",     "min", "argmax",
                                 "argmin", "moments", "exp_sum", "top"};
  return kNames.at(static_cast<std::size_t>(kind));
}

std::vector<StateField> Reducer::fields() const {
  const Scalar zero = Scalar::from_int(dtype, 0);
  switch (kind) {
    case ReducerKind::sum:
      return {{"value", zero}};
    case ReducerKind::prod:
      return {{"value", Scalar::from_int(dtype, 1)}};
    case ReducerKind::max:
      return {{"value", lowest(dtype)}};
    case ReducerKind::min:
      return {{"value", highest(dtype)}};
    case ReducerKind::argmax:
      return {{"value", lowest(dtype)}, {"index", highest(index)}};
    case ReducerKind::argmin:
      return {{"value", highest(dtype)}, {"index", highest(index)}};
    case ReducerKind::moments:
      return {{"count", zero}, {"mean", zero}, {"squares", zero}};
    case ReducerKind::exp_sum:
      return {{"top", lowest(dtype)}, {"scaled", zero}};
    case ReducerKind::top:
      return {{"key", {size_of(dtype) == 4 ? DType::u32 : DType::u64, 0}},
              {"index", highest(index)}};
  }
  internal_error("unknown reducer");
}

int Reducer::bytes() const {
  int widest = 0;
  const std::vector<StateField> all = fields();
  for (const StateField& field : all) widest = std::max(widest, size_of(field.identity.dtype));
  return widest * static_cast<int>(all.size());
}

}  // namespace kw
