#pragma once

#include <functional>
#include <initializer_list>
#include <map>
#include <string>
#include <string_view>
#include <unordered_set>
#include <utility>
#include <vector>

#include "codegen/fusion/group.h"
#include "codegen/fusion/scratch.h"
#include "codegen/lower/kernel_ir.h"

namespace kw::kir {

/// An array whose dimensions of one element do not appear in the code.
struct Array {
  Expr variable;
  IntList extents;

  /// With fewer indices than extents, a part of the array.
  Expr at(std::initializer_list<Expr> indices) const;
};

/// Appends statements to a function, and gives variables names that are free in their scope.
class FunctionBuilder {
 public:
  /// `index` is the type of positions and loop counters.
  FunctionBuilder(Scratch& scratch, DType index);

  DType index() const { return index_; }
  const std::vector<Buffer>& buffers() const { return scratch_.buffers(); }
  Scratch& scratch() { return scratch_; }

  /// The parameter for a buffer, added on first use.
  Expr read_from(BufferId buffer);
  Expr write_to(BufferId buffer);
  /// The value of an input that is passed by value.
  Expr argument(BufferId buffer);
  /// For a buffer that other blocks, or an overlapped launch, write while this kernel runs.
  void mark_shared_with_others(BufferId buffer);

  void comment(std::string text);
  /// Names a value, unless it is already a name or a number.
  Expr let(std::string_view name, const Expr& value);
  Expr declare(std::string_view name, const Expr& initial);
  Array declare_array(std::string_view name, Type type, IntList extents);
  /// An array of lists: the last dimension, `length`, appears even if it is 1.
  Array declare_lists(std::string_view name, Type type, IntList extents, std::int64_t length);
  Expr declare_shared(std::string_view name, Type type, IntList extents);
  void assign(const Expr& place, const Expr& value);
  void evaluate(const Expr& effect);
  void barrier();

  void when(const Expr& condition, const std::function<void()>& body);
  void unrolled(std::string_view name, std::int64_t count, const std::function<void(Expr)>& body);
  void loop(std::string_view name, const Expr& start, const Expr& end, std::int64_t step,
            const std::function<void(Expr)>& body);
  /// Runs `body` until the counter is no longer below `end`, and leaves the counter there.
  void advance(const Expr& counter, const Expr& end, std::int64_t step,
               const std::function<void()>& body);

  Function finish() &&;

 private:
  struct Scope {
    Block body;
    std::vector<std::string> names;
  };

  Expr new_variable(std::string_view name, Type type, bool lasts);
  Parameter& parameter(BufferId buffer);
  template <class Kind>
  void add(Kind stmt) {
    scopes_.back().body.emplace_back(std::move(stmt));
  }
  Block close_scope();

  Scratch& scratch_;
  DType index_;
  Function function_;
  std::map<BufferId, Parameter> parameters_;
  std::vector<Scope> scopes_;
  std::unordered_set<std::string> names_;
  std::unordered_set<std::string> names_ever_;
};

/// A name from a user's text with `suffix`, which keeps it from being a keyword, a macro or a name
/// of the prelude.
std::string derived_name(std::string_view name, std::string_view suffix);

}  // namespace kw::kir
