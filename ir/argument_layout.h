#pragma once

#include <cstddef>
#include <vector>

#include "ir/program.h"

namespace kw {

/// A number or a pointer within an argument.
struct ArgumentField {
  /// Never a structure. It points into the argument that was laid out.
  const Argument* value = nullptr;
  std::size_t offset = 0;
  std::size_t bytes = 0;

  bool operator==(const ArgumentField&) const = default;
};

struct ArgumentLayout {
  std::vector<ArgumentField> fields;
  std::size_t bytes = 0;
  std::size_t alignment = 1;
  /// The offset of each tensor map.
  std::vector<std::size_t> tensor_maps = {};
};

/// By C's rules: each member lies at the next multiple of its alignment, and a structure is aligned
/// as its strictest member and padded to a multiple of that.
ArgumentLayout lay_out(const Argument& argument, const Program& program);

}  // namespace kw
