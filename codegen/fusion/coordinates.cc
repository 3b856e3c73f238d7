#include "codegen/fusion/coordinates.h"

#include <algorithm>
#include <numeric>
#include <ranges>

#include "ir/dtype.h"

namespace kw {
namespace {

/// The dimensions along which a value can change.
std::vector<bool> varying_dims(const ValueTable& table, ValueId last, std::span<const Dim> dims) {
  std::vector<bool> varies(dims.size());
  std::vector<bool> needed(last + 1);
  needed[last] = true;
  for (ValueId id = last + 1; id-- > 0;) {
    if (!needed[id]) continue;
    const Value& value = table[id];
    const auto* state = value.as<Value::State>();
    for (std::size_t d = 0; d < dims.size(); ++d) {
      varies[d] = varies[d] || value.is<Value::Scan>() ||
                  (state != nullptr && dims[d].is_column == state->across_rows) ||
                  (value.access() != nullptr && value.access()->strides[d] != 0);
    }
    if (state != nullptr) continue;
    for (const ValueId operand : value.operands) needed[operand] = true;
  }
  return varies;
}

}  // namespace

std::size_t Coordinates::add_chosen(const Extent& extent, NodeId indices, Access flat) {
  coordinates_.push_back({indices, std::move(flat)});
  dims_.push_back({extent});
  return dims_.size() - 1;
}

std::size_t Coordinates::add_shifted(const Extent& extent, Access position) {
  coordinates_.push_back({{}, std::move(position)});
  dims_.push_back({extent});
  return dims_.size() - 1;
}

Access Coordinates::moved(Access index, std::size_t dim, const Extent& stride) const {
  index.strides.resize(std::max(index.strides.size(), dim + 1));
  index.strides[dim] += stride;
  return index;
}

std::variant<Access, DimSplit, NotAffine> Coordinates::remap(const Access& flat,
                                                             const Extents& shape,
                                                             const Access& layout) const {
  auto outcome = kw::remap(flat, std::span(dims_).first(flat.strides.size()), shape, layout);
  if (auto* access = std::get_if<Access>(&outcome)) {
    while (affect(*access) && access->strides.back() == 0) access->strides.pop_back();
  } else if (const auto* split = std::get_if<DimSplit>(&outcome); split && split->dim >= rank_) {
    return NotAffine{};
  }
  return outcome;
}

std::pair<Extent, Extent> Coordinates::range_of(const Access& index) const {
  return kw::range_of(index, std::span(dims_).first(index.strides.size()));
}

Coordinates::Resolved Coordinates::resolve(Access position) const {
  Resolved resolved;
  // A coordinate depends only on those before it.
  while (affect(position)) {
    const Extent stride = position.strides.back();
    position.strides.pop_back();
    if (stride == 0) continue;
    const auto& [indices, access] = coordinates_[position.strides.size() - rank_];
    if (indices) {
      resolved.chosen.emplace_back(position.strides.size(), stride);
      continue;
    }
    resolved.is_partial = true;
    position.offset += stride * access.offset;
    for (std::size_t d = 0; d < access.strides.size(); ++d)
      position.strides[d] += stride * access.strides[d];
  }
  resolved.affine = std::move(position);
  return resolved;
}

ValueId Coordinates::chosen(std::size_t dim, const Lookup& lookup) const {
  const auto& [indices, flat] = coordinates_[dim - rank_];
  return lookup(*indices, flat);
}

ValueId Coordinates::is_on_axis(ValueTable& table, std::size_t dim, const Lookup& lookup) const {
  const ValueId index = chosen(dim, lookup);
  const Extent& length = dims_[dim].extent;
  // A negative index is a large one without its sign.
  const bool is_narrow = size_of(table[index].dtype) <= 4 && length.most() < 1 << 30;
  const DType dtype = is_narrow ? DType::u32 : DType::u64;
  const ValueId unsigned_index = table.cast(index, dtype);
  return table.compare(OpCode::less, unsigned_index, table.count(dtype, length));
}

ValueId Coordinates::position(ValueTable& table, const Access& position,
                              const Lookup& lookup) const {
  const Resolved resolved = resolve(position);
  ValueId sum = table.add({Value::Position{resolved.affine}, DType::i64});
  for (const auto& [dim, stride] : resolved.chosen) {
    const ValueId index = table.cast(chosen(dim, lookup), DType::i64);
    sum =
        table.apply(OpCode::add,
                    {sum, table.apply(OpCode::multiply, {index, table.count(DType::i64, stride)})});
  }
  return sum;
}

Coordinates::Displaced Coordinates::displace(ValueTable& table, Resolved position,
                                             const Lookup& lookup) const {
  Displaced displaced{std::move(position.affine), {{Extents(rank_)}, 0}};
  std::optional<ValueId> sum;
  std::optional<ValueId> is_valid;
  const auto include = [&](std::optional<ValueId>& total, OpCode op, ValueId value) {
    total = total ? table.apply(op, {*total, value}) : value;
  };
  Extent pitch = 1;
  for (const auto& [dim, stride] : position.chosen) {
    ValueId index = table.cast(chosen(dim, lookup), DType::i64);
    // Offsets count up, so a reversed axis is counted from its other end.
    if (stride < 0) {
      const Extent last = dims_[dim].extent - 1;
      displaced.access.offset += last * stride;
      index = table.apply(OpCode::subtract, {table.count(DType::i64, last), index});
    }
    pitch = magnitude(stride);
    if (pitch != 1) index = table.apply(OpCode::multiply, {index, table.count(DType::i64, pitch)});
    include(sum, OpCode::add, index);
    include(is_valid, OpCode::bitwise_and, is_on_axis(table, dim, lookup));
    displaced.indirection.step = std::gcd(displaced.indirection.step, known_divisor(stride));
  }
  displaced.offset = table.apply(OpCode::where, {*is_valid, *sum, table.constant(DType::i64, -1)});

  const std::vector<bool> varies =
      varying_dims(table, displaced.offset, std::span(dims_).first(rank_));
  for (std::size_t d = rank_; d-- > 0;) {
    if (!varies[d]) continue;
    // With the stride's own sign it cannot cancel it.
    Extent& stride = displaced.access.strides[d];
    stride += displaced.indirection.stand_in.strides[d] = stride.hint() < 0 ? -pitch : pitch;
    pitch *= dims_[d].extent;
  }
  return displaced;
}

ValueId Coordinates::load(ValueTable& table, BufferId buffer, DType dtype, const Access& position,
                          const Lookup& lookup) const {
  const Resolved resolved = resolve(position);
  if (resolved.chosen.empty())
    return table.add({Value::Load{buffer, resolved.affine, {}, resolved.is_partial}, dtype});
  auto [access, indirection, offset] = displace(table, resolved, lookup);
  return table.add(
      {Value::Load{buffer, std::move(access), std::move(indirection), resolved.is_partial},
       dtype,
       {offset}});
}

ValueId Coordinates::placed(ValueTable& table, ValueId value, const Access& position, bool adds,
                            const Lookup& lookup) const {
  auto [access, indirection, offset] = displace(table, resolve(position), lookup);
  return table.add({Value::Placed{std::move(access), std::move(indirection), adds},
                    table[value].dtype,
                    {value, offset}});
}

ValueId Coordinates::guarded(ValueTable& table, ValueId value, std::size_t dim,
                             const Lookup& lookup) const {
  const ValueId is_valid = is_on_axis(table, dim, lookup);
  const DType dtype = table[value].dtype;
  // A load that this index turns off gives zeros by itself.
  if (table[value].is<Value::Load>() && table[value].load().indirection &&
      table[table[value].operands[0]].operands[0] == is_valid) {
    return value;
  }
  return table.apply(OpCode::where, {is_valid, value, table.constant(dtype, 0)});
}

}  // namespace kw
