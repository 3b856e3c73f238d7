#include <utility>

#include "kernwright/error.h"
#include "ops/builder_state.h"

namespace kw {
inline namespace dsl {
namespace {

using Arguments = BuilderState::Arguments;

Tensor call(std::string_view op, std::initializer_list<Operand> operands,
            Arguments attributes = {}) {
  return BuilderState::call(op, operands, std::move(attributes));
}

Tensor reduce(std::string_view op, const Tensor& x, const Axes& axis, KeepDims keep,
              Arguments attributes = {}) {
  attributes["axis"] = BuilderState::list(axis, x);
  attributes["keepdims"] = BuilderState::term(keep == KeepDims::yes);
  return call(op, {x}, std::move(attributes));
}

Arguments along(std::int64_t axis) { return {{"axis", BuilderState::term(axis)}}; }

Arguments eps_if_given(std::optional<double> eps) {
  if (!eps) return {};
  return {{"eps", BuilderState::term(*eps)}};
}

}  // namespace

Tensor operator-(const Tensor& x) { return call("negative", {x}); }
Tensor operator~(const Tensor& x) { return call("bitwise_invert", {x}); }
Tensor operator+(const Operand& a, const Operand& b) { return call("add", {a, b}); }
Tensor operator-(const Operand& a, const Operand& b) { return call("subtract", {a, b}); }
Tensor operator*(const Operand& a, const Operand& b) { return call("multiply", {a, b}); }
Tensor operator/(const Operand& a, const Operand& b) { return call("divide", {a, b}); }
Tensor operator%(const Operand& a, const Operand& b) { return call("remainder", {a, b}); }
Tensor operator&(const Operand& a, const Operand& b) { return call("bitwise_and", {a, b}); }
Tensor operator|(const Operand& a, const Operand& b) { return call("bitwise_or", {a, b}); }
Tensor operator^(const Operand& a, const Operand& b) { return call("bitwise_xor", {a, b}); }
Tensor operator<<(const Operand& a, const Operand& b) { return call("bitwise_left_shift", {a, b}); }
Tensor operator>>(const Operand& a, const Operand& b) {
  return call("bitwise_right_shift", {a, b});
}
Tensor operator<(const Operand& a, const Operand& b) { return call("less", {a, b}); }
Tensor operator<=(const Operand& a, const Operand& b) { return call("less_equal", {a, b}); }
Tensor operator>(const Operand& a, const Operand& b) { return call("greater", {a, b}); }
Tensor operator>=(const Operand& a, const Operand& b) { return call("greater_equal", {a, b}); }
Tensor operator==(const Operand& a, const Operand& b) { return call("equal", {a, b}); }
Tensor operator!=(const Operand& a, const Operand& b) { return call("not_equal", {a, b}); }
Tensor floor_divide(const Operand& a, const Operand& b) { return call("floor_divide", {a, b}); }

Tensor abs(const Tensor& x) { return call("abs", {x}); }
Tensor sign(const Tensor& x) { return call("sign", {x}); }
Tensor sqrt(const Tensor& x) { return call("sqrt", {x}); }
Tensor rsqrt(const Tensor& x) { return call("rsqrt", {x}); }
Tensor exp(const Tensor& x) { return call("exp", {x}); }
Tensor exp2(const Tensor& x) { return call("exp2", {x}); }
Tensor expm1(const Tensor& x) { return call("expm1", {x}); }
Tensor log(const Tensor& x) { return call("log", {x}); }
Tensor log2(const Tensor& x) { return call("log2", {x}); }
Tensor log1p(const Tensor& x) { return call("log1p", {x}); }
Tensor sin(const Tensor& x) { return call("sin", {x}); }
Tensor cos(const Tensor& x) { return call("cos", {x}); }
Tensor tanh(const Tensor& x) { return call("tanh", {x}); }
Tensor erf(const Tensor& x) { return call("erf", {x}); }
Tensor floor(const Tensor& x) { return call("floor", {x}); }
Tensor ceil(const Tensor& x) { return call("ceil", {x}); }
Tensor trunc(const Tensor& x) { return call("trunc", {x}); }
Tensor round(const Tensor& x) { return call("round", {x}); }
Tensor isnan(const Tensor& x) { return call("isnan", {x}); }
Tensor isinf(const Tensor& x) { return call("isinf", {x}); }
Tensor isfinite(const Tensor& x) { return call("isfinite", {x}); }
Tensor maximum(const Operand& a, const Operand& b) { return call("maximum", {a, b}); }
Tensor minimum(const Operand& a, const Operand& b) { return call("minimum", {a, b}); }
Tensor pow(const Operand& base, const Operand& exponent) { return call("pow", {base, exponent}); }
Tensor fma(const Operand& a, const Operand& b, const Operand& addend) {
  return call("fma", {a, b, addend});
}
Tensor where(const Operand& condition, const Operand& if_true, const Operand& if_false) {
  return call("where", {condition, if_true, if_false});
}
Tensor clip(const Operand& x, const Operand& low, const Operand& high) {
  return call("clip", {x, low, high});
}
Tensor cast(const Tensor& x, DType dtype) { return call("cast", {x}, {{"dtype", dtype}}); }
Tensor bitcast(const Tensor& x, DType dtype) { return call("bitcast", {x}, {{"dtype", dtype}}); }
Tensor philox(const Operand& seed, const Operand& counter) {
  return call("philox", {seed, counter});
}

Tensor sum(const Tensor& x, const Axes& axis, KeepDims keep) {
  return reduce("sum", x, axis, keep);
}
Tensor prod(const Tensor& x, const Axes& axis, KeepDims keep) {
  return reduce("prod", x, axis, keep);
}
Tensor max(const Tensor& x, const Axes& axis, KeepDims keep) {
  return reduce("max", x, axis, keep);
}
Tensor min(const Tensor& x, const Axes& axis, KeepDims keep) {
  return reduce("min", x, axis, keep);
}
Tensor mean(const Tensor& x, const Axes& axis, KeepDims keep) {
  return reduce("mean", x, axis, keep);
}
Tensor all(const Tensor& x, const Axes& axis, KeepDims keep) {
  return reduce("all", x, axis, keep);
}
Tensor any(const Tensor& x, const Axes& axis, KeepDims keep) {
  return reduce("any", x, axis, keep);
}
Tensor argmax(const Tensor& x, const Axes& axis, KeepDims keep) {
  return reduce("argmax", x, axis, keep);
}
Tensor argmin(const Tensor& x, const Axes& axis, KeepDims keep) {
  return reduce("argmin", x, axis, keep);
}
Tensor logsumexp(const Tensor& x, const Axes& axis, KeepDims keep) {
  return reduce("logsumexp", x, axis, keep);
}
Tensor var(const Tensor& x, const Axes& axis, KeepDims keep, double correction) {
  return reduce("var", x, axis, keep, {{"correction", BuilderState::term(correction)}});
}

Tensor reshape(const Tensor& x, const ExtentList& shape) {
  return call("reshape", {x}, {{"shape", syntax::to_term(shape.get())}});
}
Tensor transpose(const Tensor& x) { return call("transpose", {x}); }
Tensor transpose(const Tensor& x, std::vector<std::int64_t> axes) {
  return call("transpose", {x}, {{"axes", std::move(axes)}});
}
Tensor broadcast_to(const Tensor& x, const ExtentList& shape) {
  return call("broadcast_to", {x}, {{"shape", syntax::to_term(shape.get())}});
}
Tensor slice(const Tensor& x, std::int64_t axis, const SliceRange& range) {
  Arguments attributes{{"axis", BuilderState::term(axis)},
                       {"step", BuilderState::term(range.step)}};
  if (range.start) attributes["start"] = BuilderState::term(*range.start);
  if (range.stop) attributes["stop"] = BuilderState::term(*range.stop);
  return call("slice", {x}, std::move(attributes));
}

Tensor windows(const Tensor& x, std::int64_t axis, std::int64_t size, std::int64_t step) {
  return call("windows", {x},
              {{"axis", BuilderState::term(axis)},
               {"size", BuilderState::term(size)},
               {"step", BuilderState::term(step)}});
}

Tensor take(const Tensor& x, const Operand& indices, std::int64_t axis) {
  return call("take", {x, indices}, along(axis));
}
Tensor take_along_axis(const Tensor& x, const Tensor& indices, std::int64_t axis) {
  return call("take_along_axis", {x, indices}, along(axis));
}
Tensor index_add(const Tensor& x, const Tensor& indices, const Tensor& values, std::int64_t axis) {
  return call("index_add", {x, indices, values}, along(axis));
}
Tensor index_set(const Tensor& x, const Tensor& indices, const Tensor& values, std::int64_t axis) {
  return call("index_set", {x, indices, values}, along(axis));
}
Tensor concat(const std::vector<Tensor>& parts, std::int64_t axis) {
  if (parts.empty()) throw InputError("'concat' got no tensors");
  return BuilderState::call("concat", {parts.begin(), parts.end()}, along(axis));
}
Tensor pad(const Tensor& x, const ExtentList& before, const ExtentList& after,
           Number value) {  // NOLINT(performance-unnecessary-value-param): as in `full`
  return call("pad", {x},
              {{"before", syntax::to_term(before.get())},
               {"after", syntax::to_term(after.get())},
               {"value", BuilderState::term(value)}});
}

Tensor cumulative_sum(const Tensor& x, std::int64_t axis) {
  return call("cumulative_sum", {x}, along(axis));
}
Tensor cumulative_prod(const Tensor& x, std::int64_t axis) {
  return call("cumulative_prod", {x}, along(axis));
}
Tensor cumulative_max(const Tensor& x, std::int64_t axis) {
  return call("cumulative_max", {x}, along(axis));
}
TopK top_k(const Tensor& x, std::int64_t k) {
  const Arguments count{{"k", BuilderState::term(k)}};
  return {call("top_k_values", {x}, count), call("top_k_indices", {x}, count)};
}
Tensor matmul(const Tensor& a, const Tensor& b) { return call("matmul", {a, b}); }

Tensor relu(const Tensor& x) { return call("relu", {x}); }
Tensor sigmoid(const Tensor& x) { return call("sigmoid", {x}); }
Tensor silu(const Tensor& x) { return call("silu", {x}); }
Tensor gelu(const Tensor& x) { return call("gelu", {x}); }
Tensor softmax(const Tensor& x, const Axes& axis) {
  return call("softmax", {x}, {{"axis", BuilderState::list(axis, x)}});
}
Tensor log_softmax(const Tensor& x, const Axes& axis) {
  return call("log_softmax", {x}, {{"axis", BuilderState::list(axis, x)}});
}
Tensor layer_norm(const Tensor& x, const Operand& weight, const Operand& bias,
                  std::optional<double> eps) {
  return call("layer_norm", {x, weight, bias}, eps_if_given(eps));
}
Tensor rms_norm(const Tensor& x, const Operand& weight, std::optional<double> eps) {
  return call("rms_norm", {x, weight}, eps_if_given(eps));
}

}  // namespace dsl
}  // namespace kw
