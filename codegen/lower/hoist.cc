// Integers that depend on sizes become parameters, so that the host does their arithmetic once for
// all threads. Their names say nothing of a guard, so variants that differ only in theirs have the
// same source.

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "codegen/lower/function_builder.h"
#include "ir/rules.h"

namespace kw::kir {
namespace {

class Hoister {
 public:
  Hoister(Function& function, DType index) : extents_(function.extents), index_(index) {}

  void rewrite(Block& body) {
    for (Stmt& stmt : body) {
      std::visit(
          Overloaded{[](Comment&) {}, [](Barrier&) {}, [&](Declare& s) { rewrite({&s.initial}); },
                     [&](Assign& s) { rewrite({&s.place, &s.value}); },
                     [&](Evaluate& s) { rewrite({&s.effect}); },
                     [&](Branch& s) {
                       rewrite({&s.condition});
                       rewrite(s.body);
                     },
                     [&](Loop& s) {
                       rewrite({&s.start, &s.condition});
                       rewrite(s.body);
                     }},
          static_cast<Stmt::variant&>(stmt));
    }
  }

 private:
  void rewrite(std::initializer_list<Expr*> places) {
    for (Expr* place : places) {
      if (*place) *place = rewritten(*place);
    }
  }

  Expr rewritten(const Expr& expr) {
    if (const auto* integer = expr.as<Integer>()) {
      return integer->value.is_fixed() ? expr : parameter_for(integer->value);
    }
    std::vector<Expr> operands;
    for (const Expr& operand : expr->operands) operands.push_back(rewritten(operand));
    if (std::ranges::equal(operands, expr->operands, {}, &Expr::get, &Expr::get)) return expr;
    return Expr({expr->kind, expr->type, std::move(operands)});
  }

  Expr parameter_for(const Extent& extent) {
    const auto found = std::ranges::find(extents_, extent, &std::pair<Expr, Extent>::second);
    if (found != extents_.end()) return found->first;
    const std::string text = to_string(extent);
    const bool fits = magnitude(extent).most() <= std::numeric_limits<std::int32_t>::max();
    return extents_
        .emplace_back(variable(std::ranges::all_of(text, is_name_part)
                                   ? derived_name(text, fmt::format("size{}", extents_.size() + 1))
                                   : fmt::format("extent{}", extents_.size() + 1),
                               scalar(fits ? index_ : DType::i64)),
                      extent)
        .first;
  }

  std::vector<std::pair<Expr, Extent>>& extents_;
  DType index_;
};

}  // namespace

void hoist_extents(Function& function, DType index) {
  Hoister(function, index).rewrite(function.body);
}

}  // namespace kw::kir
