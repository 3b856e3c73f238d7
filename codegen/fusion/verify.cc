#include "codegen/fusion/verify.h"

#include <vector>

#include "ir/dtype.h"
#include "ops/registry.h"
#include "support/check.h"
#include "support/overloaded.h"

namespace kw {
namespace {

void verify_access(const Access& access, DType dtype, const Group& group, const Buffer& buffer) {
  check(dtype == buffer.dtype ||
            (is_unsigned_integer(dtype) && size_of(dtype) == size_of(buffer.dtype)),
        "an access has its buffer's dtype, or the bits of it");
  check(access.strides.size() == group.dims.size(), "an access has a stride for each dimension");

  const auto [lowest, highest] = range_of(access, group.dims);
  check(lowest.hint() >= 0 && highest.hint() < buffer.elements,
        "an access stays within its buffer");
}

std::size_t operand_count(const Value& value) {
  return std::visit(
      Overloaded{[](const Value::Apply& apply) -> std::size_t {
                   return builtin_op(apply.op).operand_count;
                 },
                 [](const Value::State& state) -> std::size_t {
                   return state.merges_partials ? state.reducer.fields().size()
                          : state.adds_products ? 2
                                                : 1;
                 },
                 [](const Value::Result&) -> std::size_t { return 1; },
                 [](const Value::Load& load) -> std::size_t { return load.indirection ? 1 : 0; },
                 [](const Value::Placed&) -> std::size_t { return 2; },
                 [](const Value::Scan&) -> std::size_t { return 1; },
                 [](const auto& /*leaf*/) -> std::size_t { return 0; }},
      value.node);
}

}  // namespace

void verify_group(const Group& group, std::span<const Buffer> buffers) {
  for (ValueId id = 0; id < group.values.size(); ++id) {
    const Value& value = group.values[id];
    check(value.operands.size() == operand_count(value), "a value has its operands");
    for (const ValueId operand : value.operands) {
      check(operand < id, "a value comes after its operands");
      check(group.values[operand].is<Value::State>() == value.is<Value::Result>(),
            "states are read by results, and results read states");
    }
    if (const auto* load = value.as<Value::Load>()) {
      if (!load->is_partial)
        verify_access(direct_part(load->access, value.indirection()), value.dtype, group,
                      buffers[load->buffer]);
    }
  }
  const std::vector<ValuePlace> places = place_values(group);
  for (const Store& store : group.stores) {
    verify_access(direct_part(store.access, indirection_of(store, group)),
                  group.values.at(store.value).dtype, group, buffers[store.buffer]);
    check(!places[store.value].varies_by_column || varies_along(store.access, group.dims, true),
          "a value that varies along a row is stored along it");
  }
}

void verify_groups(std::span<const Group> groups, std::span<const Buffer> buffers) {
  std::vector<bool> is_stored(buffers.size());
  for (const Group& group : groups) {
    verify_group(group, buffers);
    for (const Value::Load& load : group.all<Value::Load>()) {
      const BufferRole role = buffers[load.buffer].role;
      check(is_stored[load.buffer] || role == BufferRole::input || role == BufferRole::in_place,
            "a group comes after those whose stores it loads");
    }
    for (const Store& store : group.stores) is_stored[store.buffer] = true;
  }
}

}  // namespace kw
