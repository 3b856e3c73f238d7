#include "codegen/lower/kernel_ir.h"

#include <algorithm>
#include <ranges>
#include <unordered_set>
#include <utility>

#include "ir/dtype.h"

namespace kw::kir {
namespace {

bool is_known(const Expr& value) { return value.as<Integer>() != nullptr; }
const Extent& known(const Expr& value) { return value.as<Integer>()->value; }
bool is_false(const Expr& value) { return value.as<Literal>() != nullptr && !value.is_true(); }

Expr binary(Binary op, const Expr& a, const Expr& b) {
  return Expr({op, (is_known(a) ? b : a)->type, {a, b}});
}

Expr condition(Binary op, const Expr& a, const Expr& b) {
  return Expr({op, scalar(DType::boolean), {a, b}});
}

/// The compiler turns a division by a constant into a product, and the host can do so for a size.
bool has_reciprocal(const Expr& dividend, const Extent& divisor) {
  return dividend->type.dtype == DType::i32 && !divisor.is_fixed() && divisor.least() > 0 &&
         divisor.most() <= 1 << 30;
}

using Uses = std::unordered_set<const ExprNode*>;

void note_uses(const Expr& expr, Uses& uses) {
  if (!expr || !uses.insert(expr.get()).second) return;
  for (const Expr& operand : expr->operands) note_uses(operand, uses);
}

void remove_unused(Block& body, Uses& uses) {
  Block kept;
  for (Stmt& stmt : std::views::reverse(body)) {
    if (auto* branch = std::get_if<Branch>(&stmt)) remove_unused(branch->body, uses);
    if (auto* loop = std::get_if<Loop>(&stmt)) remove_unused(loop->body, uses);
    const auto* declare = std::get_if<Declare>(&stmt);
    if (declare != nullptr && !uses.contains(declare->variable.get())) continue;
    if (stmt.body() != nullptr && stmt.body()->empty()) continue;
    for (const Expr& expr : stmt.expressions()) note_uses(expr, uses);
    kept.push_back(std::move(stmt));
  }
  std::ranges::reverse(kept);
  body = std::move(kept);
}

}  // namespace

Type scalar(DType dtype) { return {Form::scalar, compute_type(dtype)}; }
Type element(DType dtype) { return {Form::element, dtype}; }
Type vector(DType dtype, int width) { return {Form::vector, dtype, width}; }
Type state(const Reducer& reducer) { return {Form::state, reducer.dtype, 1, reducer}; }
Type pointer(DType dtype) { return {Form::pointer, dtype}; }

Expr::Expr(const Extent& integer) : Expr(ExprNode{Integer{integer}, scalar(DType::i32)}) {}
Expr::Expr(ExprNode node) : node_(std::make_shared<const ExprNode>(std::move(node))) {}

Expr Expr::operator[](const Expr& index) const {
  const Type type = node_->type.form == Form::pointer ? element(node_->type.dtype) : node_->type;
  return Expr({Subscript{}, type, {*this, index}});
}

bool Expr::is_integer(std::int64_t value) const { return is_known(*this) && known(*this) == value; }

bool Expr::is_true() const { return as<Literal>() != nullptr && as<Literal>()->value.bits != 0; }

Expr literal(Scalar value) {
  const DType dtype = compute_type(value.dtype);
  if (dtype != value.dtype) value = Scalar::from_double(dtype, value.to_double());
  return Expr({Literal{value}, scalar(dtype)});
}

Expr boolean(bool value) { return literal(Scalar::from_int(DType::boolean, value ? 1 : 0)); }

Expr variable(std::string name, Type type) { return Expr({Variable{std::move(name)}, type}); }

Expr call(std::string_view function, Type type, std::vector<Expr> arguments,
          std::vector<TemplateArgument> template_arguments) {
  return Expr(
      {Call{std::string(function), std::move(template_arguments)}, type, std::move(arguments)});
}

Expr method(const Expr& object, std::string_view name, Type type, std::vector<Expr> arguments,
            std::vector<TemplateArgument> template_arguments) {
  arguments.insert(arguments.begin(), object);
  return Expr(
      {Call{std::string(name), std::move(template_arguments), true}, type, std::move(arguments)});
}

Expr member(const Expr& object, std::string_view name, Type type) {
  return Expr({Member{name}, type, {object}});
}

Expr pattern(std::string_view text, Type type, std::vector<Expr> operands) {
  return Expr({Pattern{text}, type, std::move(operands)});
}

Expr convert(const Expr& value, DType dtype) {
  if (is_known(value) && !known(value).is_fixed()) return Expr({Convert{}, scalar(dtype), {value}});
  if (is_known(value)) return literal(Scalar::from_int(dtype, known(value).hint()));
  if (value->type.dtype == compute_type(dtype)) return value;
  return Expr({Convert{}, scalar(dtype), {value}});
}

Expr aggregate(Type type, std::vector<Expr> fields) {
  return Expr({Aggregate{}, type, std::move(fields)});
}

Expr address(const Expr& place) { return Expr({Address{}, pointer(place->type.dtype), {place}}); }

Expr select(const Expr& condition, const Expr& if_true, const Expr& if_false) {
  if (condition.as<Literal>() != nullptr) return condition.is_true() ? if_true : if_false;
  const Type type = (is_known(if_true) ? if_false : if_true)->type;
  return Expr({Select{}, type, {condition, if_true, if_false}});
}

Expr operator+(const Expr& a, const Expr& b) {
  if (is_known(a) && is_known(b)) return known(a) + known(b);
  if (a.is_integer(0)) return b;
  return b.is_integer(0) ? a : binary(Binary::add, a, b);
}

Expr operator-(const Expr& a, const Expr& b) {
  if (is_known(a) && is_known(b)) return known(a) - known(b);
  return b.is_integer(0) ? a : binary(Binary::subtract, a, b);
}

Expr operator*(const Expr& a, const Extent& b) {
  if (b == 0) return 0;
  if (is_known(a)) return known(a) * b;
  return b == 1 ? a : binary(Binary::multiply, a, b);
}

Expr operator/(const Expr& a, const Extent& b) {
  if (is_known(a)) return known(a) / b;
  if (has_reciprocal(a, b))
    return call("kw_div_by_reciprocal", a->type, {a, ((std::int64_t{1} << 62) - 1) / b + 1});
  return b == 1 ? a : call("kw_div", a->type, {a, b});
}

Expr operator%(const Expr& a, const Extent& b) {
  if (b == 1) return 0;
  if (is_known(a)) return known(a) % b;
  return has_reciprocal(a, b) ? a - a / b * b : call("kw_mod", a->type, {a, b});
}

Expr less(const Expr& a, const Expr& b) {
  if (is_known(a) && is_known(b)) {
    if (surely_less(known(a), known(b))) return boolean(true);
    if (surely_at_most(known(b), known(a))) return boolean(false);
  }
  return condition(Binary::less, a, b);
}

Expr equal(const Expr& a, const Expr& b) {
  return is_known(a) && is_known(b) && (known(a) - known(b)).is_fixed()
             ? boolean(known(a) == known(b))
             : condition(Binary::equal, a, b);
}

Expr both(const Expr& a, const Expr& b) {
  if (a.is_true() || is_false(b)) return b;
  return b.is_true() || is_false(a) ? a : condition(Binary::both, a, b);
}

Expr either(const Expr& a, const Expr& b) {
  if (a.is_true() || is_false(b)) return a;
  return b.is_true() || is_false(a) ? b : condition(Binary::either, a, b);
}

Expr at_most(const Expr& a, const Expr& limit) {
  if (is_known(a) && is_known(limit)) return min_of(known(a), known(limit));
  const Type type = (is_known(a) ? limit : a)->type;
  return call("kw_at_most", type, {a, limit}, {type});
}

const Block* Stmt::body() const {
  if (const auto* loop = std::get_if<Loop>(this)) return &loop->body;
  const auto* branch = std::get_if<Branch>(this);
  return branch != nullptr ? &branch->body : nullptr;
}

std::vector<Expr> Stmt::expressions() const {
  using List = std::vector<Expr>;
  return match([](const Comment&) { return List{}; }, [](const Barrier&) { return List{}; },
               [](const Declare& s) { return List{s.variable, s.initial}; },
               [](const Assign& s) { return List{s.place, s.value}; },
               [](const Evaluate& s) { return List{s.effect}; },
               [](const Branch& s) { return List{s.condition}; },
               [](const Loop& s) { return List{s.counter, s.start, s.condition}; });
}

void remove_unused(Function& function) {
  Uses uses;
  remove_unused(function.body, uses);
}

}  // namespace kw::kir
