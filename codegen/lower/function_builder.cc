#include "codegen/lower/function_builder.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "codegen/schedule/domain.h"
#include "ir/dtype.h"
#include "support/arithmetic.h"

namespace kw::kir {
namespace {

IntList without_ones(IntList extents) {
  std::erase(extents, 1);
  return extents;
}

std::int64_t bytes_of(const Type& type) {
  return type.form == Form::state ? type.reducer.bytes() : size_of(type.dtype) * type.width;
}

}  // namespace

Expr Array::at(std::initializer_list<Expr> indices) const {
  Expr part = variable;
  auto extent = extents.begin();
  for (const Expr& index : indices) {
    if (*extent++ != 1) part = part[index];
  }
  return part;
}

FunctionBuilder::FunctionBuilder(Scratch& scratch, DType index)
    : scratch_(scratch), index_(index), scopes_(1) {}

Expr FunctionBuilder::new_variable(std::string_view name, Type type, bool lasts) {
  // A name that lasts is declared at the top, where any name of an inner scope would hide it.
  const auto& taken = lasts ? names_ever_ : names_;
  std::string unique(name);
  for (int n = 2; taken.contains(unique); ++n) unique = fmt::format("{}{}", name, n);
  names_.insert(unique);
  names_ever_.insert(unique);
  if (!lasts) scopes_.back().names.push_back(unique);
  return variable(std::move(unique), type);
}

Parameter& FunctionBuilder::parameter(BufferId buffer) {
  Parameter& entry = parameters_[buffer];
  if (!entry.variable) {
    const Buffer& memory = buffers()[buffer];
    entry = {new_variable(derived_name(memory.name, "ptr"), pointer(memory.dtype), true), buffer};
  }
  return entry;
}

Expr FunctionBuilder::read_from(BufferId buffer) { return parameter(buffer).variable; }

Expr FunctionBuilder::write_to(BufferId buffer) {
  parameter(buffer).is_written = true;
  return read_from(buffer);
}

Expr FunctionBuilder::argument(BufferId buffer) {
  const Buffer& input = buffers()[buffer];
  // A type that no register has comes as its bits.
  const bool is_encoded = input.dtype != compute_type(input.dtype) || input.dtype == DType::boolean;
  const DType bits = size_of(input.dtype) == 1 ? DType::u8 : DType::u16;
  Parameter& entry = parameters_[buffer];
  if (!entry.variable) {
    const Type type = scalar(is_encoded ? bits : input.dtype);
    entry = {.variable = new_variable(derived_name(input.name, "arg"), type, true),
             .buffer = buffer,
             .is_exclusive = false};
  }
  if (!is_encoded) return entry.variable;
  return call("kw_decode", scalar(input.dtype), {entry.variable}, {element(input.dtype)});
}

void FunctionBuilder::mark_shared_with_others(BufferId buffer) {
  parameter(buffer).is_exclusive = false;
}

void FunctionBuilder::comment(std::string text) { add(Comment{std::move(text)}); }

Expr FunctionBuilder::let(std::string_view name, const Expr& value) {
  if (value.as<Integer>() || value.as<Literal>() || value.as<Variable>()) return value;
  Expr constant = new_variable(name, value->type, false);
  add(Declare{constant, value, {}, true});
  return constant;
}

Expr FunctionBuilder::declare(std::string_view name, const Expr& initial) {
  const Type type = initial.as<Integer>() ? scalar(index_) : initial->type;
  Expr target = new_variable(name, type, false);
  add(Declare{target, initial});
  return target;
}

Array FunctionBuilder::declare_array(std::string_view name, Type type, IntList extents) {
  const Expr target = new_variable(name, type, false);
  add(Declare{target, {}, without_ones(extents)});
  return {target, std::move(extents)};
}

Array FunctionBuilder::declare_lists(std::string_view name, Type type, IntList extents,
                                     std::int64_t length) {
  Array lists = declare_array(name, type, std::move(extents));
  std::get<Declare>(scopes_.back().body.back()).extents.push_back(length);
  return lists;
}

Expr FunctionBuilder::declare_shared(std::string_view name, Type type, IntList extents) {
  Expr array = new_variable(name, type, true);
  const std::int64_t bytes = element_count(extents) * bytes_of(type);
  function_.shared.push_back({array, std::move(extents), function_.shared_bytes});
  function_.shared_bytes += round_up(bytes, kVectorBytes);
  return array;
}

void FunctionBuilder::assign(const Expr& place, const Expr& value) { add(Assign{place, value}); }

void FunctionBuilder::evaluate(const Expr& effect) { add(Evaluate{effect}); }

void FunctionBuilder::barrier() { add(Barrier{}); }

Block FunctionBuilder::close_scope() {
  for (const std::string& name : scopes_.back().names) names_.erase(name);
  Block body = std::move(scopes_.back().body);
  scopes_.pop_back();
  return body;
}

void FunctionBuilder::when(const Expr& condition, const std::function<void()>& body) {
  if (condition.as<Literal>()) {
    if (condition.is_true()) body();
    return;
  }
  scopes_.emplace_back();
  body();
  add(Branch{condition, close_scope()});
}

void FunctionBuilder::unrolled(std::string_view name, std::int64_t count,
                               const std::function<void(Expr)>& body) {
  if (count == 1) {
    body(0);
    return;
  }
  loop(name, 0, count, 1, body);
  std::get<Loop>(scopes_.back().body.back()).is_unrolled = true;
}

void FunctionBuilder::loop(std::string_view name, const Expr& start, const Expr& end,
                           std::int64_t step, const std::function<void(Expr)>& body) {
  scopes_.emplace_back();
  const Expr counter = new_variable(name, scalar(index_), false);
  body(counter);
  add(Loop{counter, start, less(counter, end), step, close_scope()});
}

void FunctionBuilder::advance(const Expr& counter, const Expr& end, std::int64_t step,
                              const std::function<void()>& body) {
  scopes_.emplace_back();
  body();
  add(Loop{counter, {}, less(counter, end), step, close_scope()});
}

Function FunctionBuilder::finish() && {
  for (auto& [buffer, parameter] : parameters_)
    function_.parameters.push_back(std::move(parameter));
  function_.body = std::move(scopes_.back().body);
  remove_unused(function_);
  hoist_extents(function_, index_);
  verify_function(function_);
  return std::move(function_);
}

std::string derived_name(std::string_view name, std::string_view suffix) {
  name.remove_prefix(std::min(name.find_first_not_of('_'), name.size()));
  const bool needs_prefix =
      name.empty() || name.starts_with("kw_") || name == "kw" || (name[0] >= '0' && name[0] <= '9');
  return fmt::format("{}{}_{}", needs_prefix ? "t" : "", name, suffix);
}

}  // namespace kw::kir
