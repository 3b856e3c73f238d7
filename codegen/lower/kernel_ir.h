#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "codegen/fusion/reducer.h"
#include "ir/extent.h"
#include "support/overloaded.h"

// What one thread of a kernel does: structured statements over typed expressions.
namespace kw::kir {

enum class Form : std::uint8_t {
  none,
  /// In a register, in the dtype's compute type.
  scalar,
  /// As it lies in memory.
  element,
  /// `width` elements as they lie in memory.
  vector,
  state,
  pointer,
};

struct Type {
  Form form = Form::none;
  DType dtype = DType::f32;
  int width = 1;
  Reducer reducer = {};
};

Type scalar(DType dtype);
Type element(DType dtype);
Type vector(DType dtype, int width);
Type state(const Reducer& reducer);
Type pointer(DType dtype);

// The kinds of expression. Their operands are in `ExprNode::operands`.

/// A count or a position, which takes the type of what it meets. The host computes one that
/// depends on sizes, and a finished function has a parameter in its place.
struct Integer {
  Extent value = 0;
};
struct Literal {
  Scalar value;
};
struct Variable {
  std::string name;
};
/// The thread's number in its block, or the block's in the grid.
enum class Builtin : std::uint8_t { thread, block };
enum class Binary : std::uint8_t { add, subtract, multiply, less, equal, both, either };
struct Select {};
struct Subscript {};
struct Address {};
struct Member {
  std::string_view name;
};
using TemplateArgument = std::variant<std::int64_t, Type>;
/// A primitive of the prelude or, as a method, a member function of the first operand.
struct Call {
  std::string function;
  std::vector<TemplateArgument> template_arguments;
  bool is_method = false;
};
/// An op's device expression.
struct Pattern {
  std::string_view text;
};
/// C's conversion to the expression's type.
struct Convert {};
/// A state or a vector from its fields; all zero if there are none.
struct Aggregate {};

struct ExprNode;

/// Immutable and shared. A variable is the same variable wherever its node appears.
class Expr {
 public:
  Expr() = default;
  Expr(std::int64_t integer) : Expr(Extent(integer)) {}
  Expr(const Extent& integer);
  explicit Expr(ExprNode node);

  const ExprNode* operator->() const { return node_.get(); }
  const ExprNode* get() const { return node_.get(); }
  explicit operator bool() const { return node_ != nullptr; }
  Expr operator[](const Expr& index) const;

  /// Null if it is of another kind.
  template <class Kind>
  const Kind* as() const;
  bool is_integer(std::int64_t value) const;
  bool is_true() const;

 private:
  std::shared_ptr<const ExprNode> node_;
};

struct ExprNode {
  std::variant<Integer, Literal, Variable, Builtin, Binary, Select, Subscript, Address, Member,
               Call, Pattern, Convert, Aggregate>
      kind;
  /// Of an array, its elements' type.
  Type type = {};
  std::vector<Expr> operands = {};
};

template <class Kind>
const Kind* Expr::as() const {
  return std::get_if<Kind>(&node_->kind);
}

Expr literal(Scalar value);
Expr boolean(bool value);
Expr variable(std::string name, Type type);
Expr call(std::string_view function, Type type, std::vector<Expr> arguments = {},
          std::vector<TemplateArgument> template_arguments = {});
Expr method(const Expr& object, std::string_view name, Type type, std::vector<Expr> arguments = {},
            std::vector<TemplateArgument> template_arguments = {});
Expr member(const Expr& object, std::string_view name, Type type);
Expr pattern(std::string_view text, Type type, std::vector<Expr> operands);
Expr convert(const Expr& value, DType dtype);
Expr aggregate(Type type, std::vector<Expr> fields = {});
Expr address(const Expr& place);
Expr select(const Expr& condition, const Expr& if_true, const Expr& if_false);

// Arithmetic on positions, which folds what is known. Division is for values that are not negative.
Expr operator+(const Expr& a, const Expr& b);
Expr operator-(const Expr& a, const Expr& b);
Expr operator*(const Expr& a, const Extent& b);
Expr operator/(const Expr& a, const Extent& b);
Expr operator%(const Expr& a, const Extent& b);
Expr less(const Expr& a, const Expr& b);
Expr equal(const Expr& a, const Expr& b);
Expr both(const Expr& a, const Expr& b);
Expr either(const Expr& a, const Expr& b);
Expr at_most(const Expr& a, const Expr& limit);

struct Stmt;
using Block = std::vector<Stmt>;

struct Comment {
  std::string text;
};
/// A constant, a variable, or an array of `extents`. `initial` may be empty.
struct Declare {
  Expr variable;
  Expr initial = {};
  IntList extents = {};
  bool is_constant = false;
};
struct Assign {
  Expr place;
  Expr value;
};
struct Evaluate {
  Expr effect;
};
struct Barrier {};
struct Branch {
  Expr condition;
  Block body;
};
/// With no `start`, the counter is a variable from outside.
struct Loop {
  Expr counter;
  Expr start;
  Expr condition;
  std::int64_t step = 1;
  Block body;
  bool is_unrolled = false;
};

struct Stmt : std::variant<Comment, Declare, Assign, Evaluate, Barrier, Branch, Loop> {
  using variant::variant;

  template <class... Lambdas>
  auto match(Lambdas... lambdas) const {
    return std::visit(Overloaded{lambdas...}, static_cast<const variant&>(*this));
  }
  /// Of a branch or a loop; otherwise null.
  const Block* body() const;
  /// Those that it reads or writes itself. Some may be empty.
  std::vector<Expr> expressions() const;
};

struct Parameter {
  /// A pointer, or a scalar that is passed by value.
  Expr variable;
  std::uint32_t buffer = 0;
  bool is_written = false;
  /// Nothing else writes its memory while the kernel runs.
  bool is_exclusive = true;
};

struct SharedArray {
  Expr array;
  IntList extents;
  /// From the start of the block's shared memory, in bytes.
  std::int64_t offset = 0;
};

struct Function {
  std::string name;
  std::vector<std::string> header;
  std::vector<Parameter> parameters;
  /// More parameters, and what the host passes for each.
  std::vector<std::pair<Expr, Extent>> extents;
  std::vector<SharedArray> shared;
  std::int64_t shared_bytes = 0;
  int block_threads = 1;
  int occupancy = 0;
  Block body;

  /// CUDA gives a block no more than 48 KiB of static shared memory.
  bool has_dynamic_shared() const { return shared_bytes > 48 * 1024; }
};

/// Drops the constants and variables that nothing reads, and what is then empty.
void remove_unused(Function& function);

/// Makes a parameter of each integer that depends on sizes: of the type `index`, if it fits.
void hoist_extents(Function& function, DType index);

/// Throws InternalError unless each variable is used within its scope, only variables are assigned
/// to, conditions are booleans, and every thread of a block reaches each barrier.
void verify_function(const Function& function);

}  // namespace kw::kir
