#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "kernwright/kernel.h"

// The language of `.kw` files as C++. Ops and literals mean what docs/language.md says, and a
// mistake throws InputError from the call that makes it.
//
//   kw::Builder builder("row_norms");
//   kw::Tensor x = builder.input("x", kw::DType::f32, {64, 1000});
//   builder.output("y", sqrt(sum(x * x, 1) + 1e-6));
//   kw::Kernel kernel = builder.build();
namespace kw {
inline namespace dsl {

struct BuilderState;

/// A shape or strides: `{64, 1000}`, `{tokens, 1000}` with a size, or a Shape.
class ExtentList {
 public:
  ExtentList() = default;
  ExtentList(std::initializer_list<Extent> extents) : list_(extents) {}
  ExtentList(Extents extents) : list_(std::move(extents)) {}
  ExtentList(const Shape& extents) : list_(extents.begin(), extents.end()) {}

  const Extents& get() const { return list_; }

 private:
  Extents list_;
};

/// A value in a kernel that is being built: a cheap handle, with a type but no data.
class Tensor {
 public:
  /// Good only for assigning to.
  Tensor() = default;

  TensorType type() const;
  DType dtype() const { return type().dtype; }
  /// With each size at its typical value.
  Shape shape() const { return type().shape; }
  Extents extents() const;

  /// Names the value in printed text and generated source. An input keeps its own name.
  Tensor named(std::string name) const;

 private:
  friend struct BuilderState;

  std::shared_ptr<BuilderState> state_;
  std::uint32_t node_ = 0;
};

/// A literal or an extent, which takes the type of the tensor beside it.
class Number {
 public:
  template <std::same_as<bool> T>
  Number(T value) : value_(value) {}
  template <std::signed_integral T>
    requires(sizeof(T) <= sizeof(std::int64_t))
  Number(T value) : value_(std::int64_t{value}) {}
  template <std::unsigned_integral T>
    requires(sizeof(T) <= sizeof(std::uint64_t) && !std::same_as<T, bool>)
  Number(T value) : value_(std::uint64_t{value}) {}
  template <std::floating_point T>
    requires(sizeof(T) <= sizeof(double))
  Number(T value) : value_(double{value}) {}
  template <std::same_as<Extent> T>
  Number(T value) : value_(std::move(value)) {}

 private:
  friend struct BuilderState;

  std::variant<bool, std::int64_t, std::uint64_t, double, Extent> value_;
};

/// A tensor or a literal. One operand of each op must be a tensor.
class Operand {
 public:
  Operand(Tensor tensor) : value_(std::move(tensor)) {}
  template <std::convertible_to<Number> T>
  Operand(const T& number) : value_(Number(number)) {}

 private:
  friend struct BuilderState;

  std::variant<Tensor, Number> value_;
};

/// `1`, `{0, -1}`, `{}` for none, or `Axes::all()`.
class Axes {
 public:
  template <std::integral T>
    requires(!std::same_as<T, bool>)
  Axes(T axis) : Axes({static_cast<std::int64_t>(axis)}) {}
  Axes(std::initializer_list<std::int64_t> axes) : Axes(std::vector<std::int64_t>(axes)) {}
  Axes(std::vector<std::int64_t> axes) : list_(std::move(axes)) {}
  static Axes all();

 private:
  friend struct BuilderState;

  std::optional<std::vector<std::int64_t>> list_;
};

enum class KeepDims : std::uint8_t { no, yes };

/// Where an input's elements lie in its buffer, counted in elements. Contiguous by default.
struct Layout {
  std::optional<ExtentList> strides = {};
  Extent offset = 0;
};

/// What every caller promises of an input.
struct InputContract {
  /// first <= value < second.
  std::optional<std::pair<Number, Number>> range = {};
  /// Single values beside those of the range.
  std::vector<Number> also = {};
  bool finite = false;
  bool unique = false;
  /// Ascending along the last axis.
  bool sorted = false;
  /// Of its buffer, in bytes, for foreign code.
  std::optional<int> align = {};
};

/// Python's `start:stop:step`.
struct SliceRange {
  std::optional<Extent> start = {};
  std::optional<Extent> stop = {};
  std::int64_t step = 1;
};

/// The values of a size: the multiples of `multiple` with low <= value < high.
struct SizeRange {
  std::int64_t low = 1;
  std::int64_t high = std::int64_t{1} << 31;
  std::int64_t multiple = 1;
};

/// Builds one kernel. A builder and its tensors are for one thread at a time.
class Builder {
 public:
  explicit Builder(std::string kernel_name);
  Builder(Builder&&) noexcept = default;
  Builder& operator=(Builder&&) noexcept = default;

  /// An extent that is known only at run time. Code is tuned for `typical`.
  static Extent size(std::string name, std::int64_t typical, SizeRange range = {});

  Tensor input(std::string name, DType dtype, const ExtentList& shape, Layout layout = {},
               const InputContract& contract = {});
  /// An input that is passed by value, such as a learning rate. It has rank 0.
  Tensor scalar(std::string name, DType dtype, const InputContract& contract = {});
  void output(std::string name, const Tensor& value);
  /// Writes `value` over the input `into`.
  void output(std::string name, const Tensor& value, const Tensor& into);

  Tensor full(const ExtentList& shape, Number value, DType dtype);
  Tensor iota(const ExtentList& shape, std::int64_t axis, DType dtype = DType::i64);
  /// The language's `cast(literal, dtype)`: a tensor of rank 0.
  Tensor cast(Number value, DType dtype);
  Tensor random_bits(const ExtentList& shape, const Operand& seed, const Operand& offset);

  /// The kernel so far, which needs an output. Later calls on the builder do not change it.
  Kernel build() const;

 private:
  std::shared_ptr<BuilderState> state_;
};

// C++ gives the operators its own precedence. `%` floors, and `//` is floor_divide.
Tensor operator-(const Tensor& x);
Tensor operator~(const Tensor& x);
Tensor operator+(const Operand& a, const Operand& b);
Tensor operator-(const Operand& a, const Operand& b);
Tensor operator*(const Operand& a, const Operand& b);
Tensor operator/(const Operand& a, const Operand& b);
Tensor operator%(const Operand& a, const Operand& b);
Tensor operator&(const Operand& a, const Operand& b);
Tensor operator|(const Operand& a, const Operand& b);
Tensor operator^(const Operand& a, const Operand& b);
Tensor operator<<(const Operand& a, const Operand& b);
Tensor operator>>(const Operand& a, const Operand& b);
Tensor operator<(const Operand& a, const Operand& b);
Tensor operator<=(const Operand& a, const Operand& b);
Tensor operator>(const Operand& a, const Operand& b);
Tensor operator>=(const Operand& a, const Operand& b);
Tensor operator==(const Operand& a, const Operand& b);
Tensor operator!=(const Operand& a, const Operand& b);
Tensor floor_divide(const Operand& a, const Operand& b);

Tensor abs(const Tensor& x);
Tensor sign(const Tensor& x);
Tensor sqrt(const Tensor& x);
Tensor rsqrt(const Tensor& x);
Tensor exp(const Tensor& x);
Tensor exp2(const Tensor& x);
Tensor expm1(const Tensor& x);
Tensor log(const Tensor& x);
Tensor log2(const Tensor& x);
Tensor log1p(const Tensor& x);
Tensor sin(const Tensor& x);
Tensor cos(const Tensor& x);
Tensor tanh(const Tensor& x);
Tensor erf(const Tensor& x);
Tensor floor(const Tensor& x);
Tensor ceil(const Tensor& x);
Tensor trunc(const Tensor& x);
Tensor round(const Tensor& x);
Tensor isnan(const Tensor& x);
Tensor isinf(const Tensor& x);
Tensor isfinite(const Tensor& x);
Tensor maximum(const Operand& a, const Operand& b);
Tensor minimum(const Operand& a, const Operand& b);
Tensor pow(const Operand& base, const Operand& exponent);
Tensor fma(const Operand& a, const Operand& b, const Operand& addend);
Tensor where(const Operand& condition, const Operand& if_true, const Operand& if_false);
Tensor clip(const Operand& x, const Operand& low, const Operand& high);
Tensor cast(const Tensor& x, DType dtype);
Tensor bitcast(const Tensor& x, DType dtype);
Tensor philox(const Operand& seed, const Operand& counter);

Tensor sum(const Tensor& x, const Axes& axis = Axes::all(), KeepDims keep = KeepDims::no);
Tensor prod(const Tensor& x, const Axes& axis = Axes::all(), KeepDims keep = KeepDims::no);
Tensor max(const Tensor& x, const Axes& axis = Axes::all(), KeepDims keep = KeepDims::no);
Tensor min(const Tensor& x, const Axes& axis = Axes::all(), KeepDims keep = KeepDims::no);
Tensor mean(const Tensor& x, const Axes& axis = Axes::all(), KeepDims keep = KeepDims::no);
Tensor all(const Tensor& x, const Axes& axis = Axes::all(), KeepDims keep = KeepDims::no);
Tensor any(const Tensor& x, const Axes& axis = Axes::all(), KeepDims keep = KeepDims::no);
Tensor argmax(const Tensor& x, const Axes& axis = Axes::all(), KeepDims keep = KeepDims::no);
Tensor argmin(const Tensor& x, const Axes& axis = Axes::all(), KeepDims keep = KeepDims::no);
Tensor logsumexp(const Tensor& x, const Axes& axis = Axes::all(), KeepDims keep = KeepDims::no);
Tensor var(const Tensor& x, const Axes& axis = Axes::all(), KeepDims keep = KeepDims::no,
           double correction = 0);

Tensor reshape(const Tensor& x, const ExtentList& shape);
/// Reverses the axes.
Tensor transpose(const Tensor& x);
Tensor transpose(const Tensor& x, std::vector<std::int64_t> axes);
Tensor broadcast_to(const Tensor& x, const ExtentList& shape);
Tensor slice(const Tensor& x, std::int64_t axis, const SliceRange& range);
Tensor windows(const Tensor& x, std::int64_t axis, std::int64_t size, std::int64_t step = 1);

Tensor take(const Tensor& x, const Operand& indices, std::int64_t axis);
Tensor take_along_axis(const Tensor& x, const Tensor& indices, std::int64_t axis);
Tensor index_add(const Tensor& x, const Tensor& indices, const Tensor& values, std::int64_t axis);
Tensor index_set(const Tensor& x, const Tensor& indices, const Tensor& values, std::int64_t axis);
Tensor concat(const std::vector<Tensor>& parts, std::int64_t axis);
Tensor pad(const Tensor& x, const ExtentList& before, const ExtentList& after, Number value = 0);

Tensor cumulative_sum(const Tensor& x, std::int64_t axis);
Tensor cumulative_prod(const Tensor& x, std::int64_t axis);
Tensor cumulative_max(const Tensor& x, std::int64_t axis);

struct TopK {
  Tensor values;
  Tensor indices;
};
TopK top_k(const Tensor& x, std::int64_t k);

Tensor matmul(const Tensor& a, const Tensor& b);

Tensor relu(const Tensor& x);
Tensor sigmoid(const Tensor& x);
Tensor silu(const Tensor& x);
Tensor gelu(const Tensor& x);
Tensor softmax(const Tensor& x, const Axes& axis);
Tensor log_softmax(const Tensor& x, const Axes& axis);
Tensor layer_norm(const Tensor& x, const Operand& weight, const Operand& bias,
                  std::optional<double> eps = {});
Tensor rms_norm(const Tensor& x, const Operand& weight, std::optional<double> eps = {});

}  // namespace dsl
}  // namespace kw
