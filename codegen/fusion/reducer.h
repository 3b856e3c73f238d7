#pragma once

#include <compare>
#include <cstdint>
#include <string_view>
#include <vector>

#include "ir/scalar.h"

namespace kw {

enum class ReducerKind : std::uint8_t {
  sum,
  prod,
  max,
  min,
  argmax,
  argmin,
  moments,
  exp_sum,
  top
};

struct StateField {
  std::string_view name;
  /// Its value before any term has been seen.
  Scalar identity;
};

/// A reduction's running state. prelude/reduce.cuh has a struct of the same name and fields for
/// each, with its `update`, its `merge` and what can be read from it.
struct Reducer {
  ReducerKind kind = ReducerKind::sum;
  /// Of the terms: 32 or 64 bits wide.
  DType dtype = DType::f32;
  /// Of an argmax's or argmin's index.
  DType index = DType::i32;
  /// How many terms a `top` keeps. Its state is only the floor that they reach (prelude/top.cuh).
  int k = 0;

  std::string_view name() const;
  std::vector<StateField> fields() const;
  int bytes() const;
  bool tracks_index() const {
    return kind == ReducerKind::argmax || kind == ReducerKind::argmin || kind == ReducerKind::top;
  }

  auto operator<=>(const Reducer&) const = default;
};

}  // namespace kw
