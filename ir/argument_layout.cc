#include "ir/argument_layout.h"

#include <algorithm>

#include "support/arithmetic.h"

namespace kw {

ArgumentLayout lay_out(const Argument& argument, const Program& program) {
  const auto* structure = std::get_if<StructArgument>(&argument);
  if (structure == nullptr) {
    const std::optional<DType> value = program.value_type(argument);
    const std::size_t bytes = value ? size_of(*value) : sizeof(void*);
    return {{{&argument, 0, bytes}}, bytes, bytes};
  }
  ArgumentLayout layout{.alignment = structure->alignment};
  if (structure->is_tensor_map) layout.tensor_maps = {0};
  for (const Argument& member : structure->members) {
    const ArgumentLayout inner = lay_out(member, program);
    const std::size_t start = round_up(layout.bytes, inner.alignment);
    for (const ArgumentField& field : inner.fields) {
      layout.fields.push_back({field.value, start + field.offset, field.bytes});
    }
    for (const std::size_t offset : inner.tensor_maps) layout.tensor_maps.push_back(start + offset);
    layout.bytes = start + inner.bytes;
    layout.alignment = std::max(layout.alignment, inner.alignment);
  }
  // C++ gives an empty structure one byte.
  layout.bytes = round_up(std::max<std::size_t>(layout.bytes, 1), layout.alignment);
  return layout;
}

}  // namespace kw
