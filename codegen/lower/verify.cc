// The verifier of the kernel IR. It walks a function with the variables in scope, and knows of each
// whether all threads of a block agree on it: constants do that follow from the block's number and
// the parameters, and so does a word of shared memory at such an index.

#include <algorithm>
#include <unordered_map>

#include "codegen/lower/kernel_ir.h"
#include "support/check.h"

namespace kw::kir {
namespace {

class Verifier {
 public:
  explicit Verifier(const Function& function) {
    for (const Parameter& parameter : function.parameters)
      scope_[parameter.variable.get()] = {true};
    for (const auto& entry : function.extents) scope_[entry.first.get()] = {true};
    for (const SharedArray& shared : function.shared) scope_[shared.array.get()] = {true};
  }

  void verify(const Block& block, bool is_converged) {
    for (const Stmt& stmt : block) {
      stmt.match(
          [](const Comment&) {},
          [&](const Declare& s) {
            const bool is_uniform = s.initial && read(s.initial);
            scope_[s.variable.get()] = {s.is_constant && is_uniform, s.is_constant};
          },
          [&](const Assign& s) {
            read(s.place);
            read(s.value);
            check(s.place.as<Subscript>() != nullptr ||
                      (s.place.as<Variable>() != nullptr && !scope_[s.place.get()].is_constant),
                  "only variables and elements are assigned to");
            check(s.place->type.form == s.value->type.form || s.place->type.form == Form::element,
                  "a value has the form of its place");
          },
          [&](const Evaluate& s) { read(s.effect); },
          [&](const Barrier&) { check(is_converged, "every thread reaches a barrier"); },
          [&](const Branch& s) { verify(s.body, test(s.condition) && is_converged); },
          [&](const Loop& s) {
            if (s.start) scope_[s.counter.get()] = {read(s.start), true};
            verify(s.body, test(s.condition) && is_converged);
            if (s.start) scope_.erase(s.counter.get());
          });
    }
    for (const Stmt& stmt : block) {
      if (const auto* declare = std::get_if<Declare>(&stmt)) scope_.erase(declare->variable.get());
    }
  }

 private:
  struct Facts {
    bool is_uniform = false;
    bool is_constant = false;
  };

  /// Returns whether the expression is uniform.
  bool read(const Expr& expr) const {
    if (expr.as<Variable>() != nullptr) {
      check(scope_.contains(expr.get()), "a variable is used within its scope");
      return scope_.at(expr.get()).is_uniform;
    }
    if (const auto* builtin = expr.as<Builtin>()) return *builtin == Builtin::block;
    return std::ranges::count_if(expr->operands, [&](const Expr& part) { return !read(part); }) ==
           0;
  }

  bool test(const Expr& condition) const {
    check(condition->type.dtype == DType::boolean, "a condition is a boolean");
    return read(condition);
  }

  std::unordered_map<const ExprNode*, Facts> scope_;
};

}  // namespace

void verify_function(const Function& function) { Verifier(function).verify(function.body, true); }

}  // namespace kw::kir
