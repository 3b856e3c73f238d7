#pragma once

#include <concepts>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace kw {

/// An extent that is known only at run time: a multiple of `multiple`, from `lowest` to `highest`.
struct Size {
  std::string name;
  /// What code is tuned for.
  std::int64_t typical = 1;
  std::int64_t lowest = 1;
  std::int64_t highest = 1;
  std::int64_t multiple = 1;
  /// What the kernel's plain shapes stand for: the typical value, unless another has been set.
  std::int64_t value = typical;

  bool admits(std::int64_t candidate) const;
  bool operator==(const Size&) const = default;
};

/// Internal.
struct Polynomial;

/// An integer that may depend on sizes. Whatever is asked of it holds for all their values:
///
///   a == b      they are always equal; so `a != b` means only that they may differ
///   a < b       throws InputError unless the answer is always the same
///   a plain integer, by conversion, likewise
///
/// `/` and `%` truncate, as for integers.
class Extent {
 public:
  Extent() = default;
  template <std::integral T>
  Extent(T value) : hint_(static_cast<std::int64_t>(value)) {}
  explicit Extent(const Size& size);

  bool is_fixed() const { return terms_ == nullptr; }
  /// Its value where each size has its `value`. Only choices of speed may rest on it.
  std::int64_t hint() const { return hint_; }
  /// Bounds, which it need not reach.
  std::int64_t least() const { return is_fixed() ? hint_ : bound(false); }
  std::int64_t most() const { return is_fixed() ? hint_ : bound(true); }
  operator std::int64_t() const { return is_fixed() ? hint_ : refuse(); }

  Extent& operator+=(const Extent& other) { return *this = add(*this, other); }
  Extent& operator-=(const Extent& other) { return *this = add(*this, multiply(other, -1)); }
  Extent& operator*=(const Extent& other) { return *this = multiply(*this, other); }
  Extent& operator/=(const Extent& other) { return *this = divide(*this, other, false); }
  Extent& operator%=(const Extent& other) { return *this = divide(*this, other, true); }

  /// Internal: what the operators call.
  static bool same(const Extent& a, const Extent& b) {
    return a.hint_ == b.hint_ && (a.terms_ == b.terms_ || same_terms(a, b));
  }
  static bool less(const Extent& a, const Extent& b) {
    return a.is_fixed() && b.is_fixed() ? a.hint_ < b.hint_ : decide_less(a, b);
  }

 private:
  friend struct Polynomial;

  static Extent add(const Extent& a, const Extent& b) {
    return a.is_fixed() && b.is_fixed() ? Extent(a.hint_ + b.hint_) : add_terms(a, b);
  }
  static Extent multiply(const Extent& a, const Extent& b) {
    return a.is_fixed() && b.is_fixed() ? Extent(a.hint_ * b.hint_) : multiply_terms(a, b);
  }
  static Extent divide(const Extent& a, const Extent& b, bool rest) {
    if (!a.is_fixed() || !b.is_fixed() || b.hint_ == 0) return divide_terms(a, b, rest);
    return rest ? a.hint_ % b.hint_ : a.hint_ / b.hint_;
  }
  static Extent add_terms(const Extent& a, const Extent& b);
  static Extent multiply_terms(const Extent& a, const Extent& b);
  static Extent divide_terms(const Extent& a, const Extent& b, bool rest);
  static bool same_terms(const Extent& a, const Extent& b);
  static bool decide_less(const Extent& a, const Extent& b);
  std::int64_t bound(bool upper) const;
  [[noreturn]] std::int64_t refuse() const;

  std::int64_t hint_ = 0;
  std::shared_ptr<const Polynomial> terms_;
};

using Extents = std::vector<Extent>;

/// An extent with another, or with an integer on either side.
template <class A, class B>
concept ExtentOperands =
    (std::same_as<A, Extent> && (std::same_as<B, Extent> || std::integral<B>)) ||
    (std::integral<A> && std::same_as<B, Extent>);

// clang-format off
template <class A, class B> requires ExtentOperands<A, B>
Extent operator+(const A& a, const B& b) { return Extent(a) += b; }
template <class A, class B> requires ExtentOperands<A, B>
Extent operator-(const A& a, const B& b) { return Extent(a) -= b; }
template <class A, class B> requires ExtentOperands<A, B>
Extent operator*(const A& a, const B& b) { return Extent(a) *= b; }
template <class A, class B> requires ExtentOperands<A, B>
Extent operator/(const A& a, const B& b) { return Extent(a) /= b; }
template <class A, class B> requires ExtentOperands<A, B>
Extent operator%(const A& a, const B& b) { return Extent(a) %= b; }
template <class A, class B> requires ExtentOperands<A, B>
bool operator==(const A& a, const B& b) { return Extent::same(a, b); }
template <class A, class B> requires ExtentOperands<A, B>
bool operator!=(const A& a, const B& b) { return !Extent::same(a, b); }
template <class A, class B> requires ExtentOperands<A, B>
bool operator<(const A& a, const B& b) { return Extent::less(a, b); }
template <class A, class B> requires ExtentOperands<A, B>
bool operator>(const A& a, const B& b) { return Extent::less(b, a); }
template <class A, class B> requires ExtentOperands<A, B>
bool operator<=(const A& a, const B& b) { return !Extent::less(b, a); }
template <class A, class B> requires ExtentOperands<A, B>
bool operator>=(const A& a, const B& b) { return !Extent::less(a, b); }
// clang-format on
inline Extent operator-(const Extent& a) { return a * -1; }

/// As `.kw` text spells it, such as "4 * tokens + 1".
std::string to_string(const Extent& extent);

}  // namespace kw
