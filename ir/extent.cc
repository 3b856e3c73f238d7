// Extents as polynomials with integer coefficients, in one canonical form, so that equality is
// identity. A quotient, remainder or minimum that does not simplify becomes an atom of its own.
//
// Bounds come from writing each atom as its least value plus something that is not negative, and
// multiplying out. That sees through differences such as `n * c - c`, which intervals do not.
// A quotient by a number is also written in terms of its dividend, to see through `n - n // 2`.

#include "ir/extent.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <numeric>

#include "ir/polynomial.h"
#include "support/check.h"

namespace kw {
namespace {

using Factors = decltype(Monomial::factors);

constexpr std::int64_t kUnbounded = std::int64_t{1} << 62;
/// Of a term, and of a sum. They keep the work of multiplying out small.
constexpr std::size_t kMostFactors = 10;
constexpr std::size_t kMostTerms = 256;
constexpr std::size_t kLongestAtom = 4096;

[[noreturn]] void fail_too_intricate() {
  throw InputError("the expression of sizes is too intricate; give a part of it a size of its own");
}

std::int64_t saturated(__int128 value) {
  return static_cast<std::int64_t>(std::clamp<__int128>(value, -kUnbounded, kUnbounded));
}

std::int64_t exact(__int128 value) {
  if (value != saturated(value)) throw InputError("an expression of sizes is beyond 2^62");
  return static_cast<std::int64_t>(value);
}

bool atom_precedes(const Factors::value_type& a, const Factors::value_type& b) {
  return a->text < b->text;
}

bool factors_precede(const Factors& a, const Factors& b) {
  if (a.size() != b.size()) return a.size() > b.size();
  return std::ranges::lexicographical_compare(a, b, atom_precedes);
}

Monomial times(const Monomial& a, const Monomial& b) {
  Monomial product{exact(__int128{a.coefficient} * b.coefficient)};
  std::ranges::merge(a.factors, b.factors, std::back_inserter(product.factors), atom_precedes);
  if (product.factors.size() > kMostFactors) fail_too_intricate();
  return product;
}

void find_bounds(Polynomial& polynomial) {
  std::map<Factors, __int128, decltype(&factors_precede)> shifted(factors_precede);
  for (const Monomial& term : polynomial.terms) {
    for (unsigned subset = 0; subset < 1U << term.factors.size(); ++subset) {
      Factors kept;
      __int128 coefficient = term.coefficient;
      for (std::size_t i = 0; i < term.factors.size(); ++i) {
        if ((subset >> i & 1) != 0) {
          kept.push_back(term.factors[i]);
        } else {
          coefficient = exact(coefficient * term.factors[i]->least);
        }
      }
      shifted[kept] += coefficient;
    }
  }
  const __int128 constant = shifted[{}];
  __int128 least = constant;
  __int128 most = constant;
  for (auto [factors, reach] : shifted) {
    if (factors.empty()) continue;
    for (const auto& atom : factors) {
      reach = saturated(saturated(reach) * (__int128{atom->most} - atom->least));
    }
    (reach < 0 ? least : most) += reach;
  }
  polynomial.least = saturated(least);
  polynomial.most = saturated(most);
}

/// With a term `k * (a // c)`, the whole is `(c * others + k * (a - a % c)) / c`.
void narrow_by_quotient(Polynomial& polynomial) {
  constexpr std::int64_t kLargestDivisor = 1 << 16;
  const auto is_modest = [](const Monomial& term) {
    double most = std::abs(static_cast<double>(term.coefficient));
    for (const auto& atom : term.factors)
      most *= static_cast<double>(std::max(atom->most, -atom->least));
    return most < 0x1p40;
  };
  const auto found = std::ranges::find_if(polynomial.terms, [](const Monomial& term) {
    return term.factors.size() == 1 && term.factors[0]->kind == Atom::Kind::quotient &&
           term.factors[0]->right.is_fixed() && term.factors[0]->right.hint() <= kLargestDivisor;
  });
  if (found == polynomial.terms.end() || polynomial.terms.size() == 1 ||
      !std::ranges::all_of(polynomial.terms, is_modest))
    return;
  const std::int64_t divisor = found->factors[0]->right;
  std::vector<Monomial> terms = Polynomial::terms_of(found->factors[0]->left);
  if (!std::ranges::all_of(terms, is_modest) || std::abs(found->coefficient) > kLargestDivisor ||
      terms.size() + polynomial.terms.size() > kMostTerms)
    return;
  for (Monomial& term : terms) term.coefficient *= found->coefficient;
  for (const Monomial& other : polynomial.terms) {
    if (&other != &*found) terms.push_back({other.coefficient * divisor, other.factors});
  }
  const Extent scaled = Polynomial::sum(std::move(terms));
  const std::int64_t slack = found->coefficient * (divisor - 1);
  const Extent least = -floor_quotient(std::max<std::int64_t>(slack, 0) - scaled.least(), divisor);
  const Extent most = floor_quotient(scaled.most() - std::min<std::int64_t>(slack, 0), divisor);
  polynomial.least = std::max(polynomial.least, least.hint());
  polynomial.most = std::min(polynomial.most, most.hint());
}

Extent of_atom(Atom atom, std::int64_t coefficient = 1) {
  if (atom.least == atom.most) return atom.least * coefficient;
  if (atom.text.size() > kLongestAtom) fail_too_intricate();
  return Polynomial::sum({{coefficient, {std::make_shared<const Atom>(std::move(atom))}}});
}

/// For `a` that is not negative and `b` that is positive.
Extent divide_naturals(const Extent& a, const Extent& b, bool rest) {
  if (surely_less(a, b)) return rest ? a : Extent(0);
  Atom atom{rest ? Atom::Kind::remainder : Atom::Kind::quotient, {}, a, b};
  const auto operand = [](const Extent& extent) {
    const std::string text = to_string(extent);
    return text.find(' ') == std::string::npos ? text : "(" + text + ")";
  };
  atom.text = fmt::format("({} {} {})", operand(a), rest ? "%" : "//", operand(b));
  atom.hint = rest ? a.hint() % b.hint() : a.hint() / b.hint();
  atom.least = rest ? 0 : a.least() / b.most();
  atom.most = rest ? std::min(a.most(), b.most() - 1) : a.most() / b.least();
  return of_atom(std::move(atom));
}

std::string format_term(const Monomial& term) {
  std::int64_t coefficient = std::abs(term.coefficient);
  std::string text;
  for (const auto& atom : term.factors) {
    const std::int64_t multiple = atom->kind == Atom::Kind::size ? atom->size.multiple : 1;
    const bool is_whole = coefficient % multiple == 0;
    if (is_whole) coefficient /= multiple;
    text += text.empty() ? "" : " * ";
    text += is_whole ? atom->text : fmt::format("({} // {})", atom->text, multiple);
  }
  if (text.empty()) return std::to_string(coefficient);
  return coefficient == 1 ? text : fmt::format("{} * {}", coefficient, text);
}

/// Arithmetic for `interpret`, on integers or on extents.
template <class Number, class Lookup>
struct Substitution {
  Lookup size;

  static Number constant(std::int64_t value) { return value; }
  static Number add(const Number& a, const Number& b) { return a + b; }
  static Number multiply(const Number& a, const Number& b) { return a * b; }
  static Number apply(Atom::Kind kind, const Number& a, const Number& b) {
    if (kind == Atom::Kind::minimum) return min_of(a, b);
    return kind == Atom::Kind::quotient ? a / b : a % b;
  }
};

}  // namespace

std::vector<Monomial> Polynomial::terms_of(const Extent& extent) {
  if (!extent.is_fixed()) return extent.terms_->terms;
  return extent.hint_ == 0 ? std::vector<Monomial>{} : std::vector<Monomial>{{extent.hint_}};
}

Extent Polynomial::sum(std::vector<Monomial> terms) {
  std::ranges::sort(terms, factors_precede, &Monomial::factors);
  Polynomial result;
  __int128 hint = 0;
  for (Monomial& term : terms) {
    __int128 value = term.coefficient;
    for (const auto& atom : term.factors) value = exact(value * atom->hint);
    hint += value;
    if (result.terms.empty() || factors_precede(result.terms.back().factors, term.factors)) {
      result.terms.push_back(std::move(term));
    } else {
      std::int64_t& coefficient = result.terms.back().coefficient;
      coefficient = exact(__int128{coefficient} + term.coefficient);
    }
  }
  std::erase_if(result.terms, [](const Monomial& term) { return term.coefficient == 0; });
  Extent extent(exact(hint));
  if (result.terms.empty() || result.terms[0].factors.empty()) return extent;
  if (result.terms.size() > kMostTerms) fail_too_intricate();
  find_bounds(result);
  narrow_by_quotient(result);
  extent.terms_ = std::make_shared<const Polynomial>(std::move(result));
  return extent;
}

Extent::Extent(const Size& size)
    : Extent(of_atom({.size = size,
                      .text = size.name,
                      .hint = size.value / size.multiple,
                      .least = (size.lowest + size.multiple - 1) / size.multiple,
                      .most = size.highest / size.multiple},
                     size.multiple)) {}

std::int64_t Extent::bound(bool upper) const { return upper ? terms_->most : terms_->least; }

std::int64_t Extent::refuse() const { throw Undecided(*this); }

Extent Extent::add_terms(const Extent& a, const Extent& b) {
  if (a == 0 || b == 0) return a == 0 ? b : a;
  std::vector<Monomial> terms = Polynomial::terms_of(a);
  std::ranges::move(Polynomial::terms_of(b), std::back_inserter(terms));
  return Polynomial::sum(std::move(terms));
}

Extent Extent::multiply_terms(const Extent& a, const Extent& b) {
  if (a == 1 || b == 1) return a == 1 ? b : a;
  std::vector<Monomial> terms;
  for (const Monomial& left : Polynomial::terms_of(a)) {
    for (const Monomial& right : Polynomial::terms_of(b)) terms.push_back(times(left, right));
  }
  return Polynomial::sum(std::move(terms));
}

Extent Extent::divide_terms(const Extent& a, const Extent& b, bool rest) {
  if (b.least() <= 0 && b.most() >= 0) {
    throw InputError(b.is_fixed() ? "division by zero"
                                  : fmt::format("the divisor {} can be zero", to_string(b)));
  }
  if (b.most() < 0) return rest ? a % -b : -(a / -b);
  const auto [quotient, remainder] = kw::divide_terms(a, b);
  if (remainder == 0) return rest ? Extent(0) : quotient;
  if (a.most() <= 0) return -(rest ? -a % b : -a / b);
  if (a.least() < 0) throw Undecided(a);
  if (remainder.least() < 0 || quotient == 0) return divide_naturals(a, b, rest);
  return rest ? remainder % b : quotient + remainder / b;
}

bool Extent::same_terms(const Extent& a, const Extent& b) { return std::is_eq(key_order(a, b)); }

bool Extent::decide_less(const Extent& a, const Extent& b) {
  const Extent gap = b - a;
  if (gap.least() <= 0 && gap.most() > 0) throw Undecided(gap);
  return gap.least() > 0;
}

std::string to_string(const Extent& extent) {
  if (extent.is_fixed()) return std::to_string(extent.hint());
  std::string text;
  for (const Monomial& term : Polynomial::of(extent)->terms) {
    if (!text.empty()) text += term.coefficient < 0 ? " - " : " + ";
    if (text.empty() && term.coefficient < 0) text = "-";
    text += format_term(term);
  }
  return text;
}

Undecided::Undecided(const Extent& extent)
    : InputError(fmt::format("the answer depends on the value of {}", to_string(extent))) {
  collect_sizes(extent, sizes);
}

Extent min_of(const Extent& a, const Extent& b) {
  if (surely_at_most(a, b)) return a;
  if (surely_at_most(b, a)) return b;
  if (std::is_gt(key_order(a, b))) return min_of(b, a);
  // A common divisor stays in sight.
  const std::int64_t unit = std::gcd(known_divisor(a), known_divisor(b));
  if (unit > 1) return unit * min_of(a / unit, b / unit);
  return of_atom({Atom::Kind::minimum,
                  {},
                  a,
                  b,
                  fmt::format("minimum({}, {})", to_string(a), to_string(b)),
                  std::min(a.hint(), b.hint()),
                  std::min(a.least(), b.least()),
                  std::min(a.most(), b.most())});
}

Extent max_of(const Extent& a, const Extent& b) { return -min_of(-a, -b); }

Extent magnitude(const Extent& a) { return a.least() >= 0 ? a : max_of(a, -a); }

Extent floor_quotient(const Extent& a, const Extent& b) {
  if (b.most() < 0) return floor_quotient(-a, -b);
  if (a.least() >= 0 || b.least() <= 0) return a / b;
  const std::int64_t lift = (b.least() - 1 - a.least()) / b.least();
  return (a + lift * b) / b - lift;
}

std::pair<Extent, Extent> divide_terms(const Extent& a, const Extent& b) {
  if (a.is_fixed() && b.is_fixed()) return {a / b, a % b};
  const Monomial leader = Polynomial::terms_of(b).at(0);
  Extent quotient;
  Extent rest = a;
  while (true) {
    const std::vector<Monomial> terms = Polynomial::terms_of(rest);
    const auto term = std::ranges::find_if(terms, [&](const Monomial& candidate) {
      // A constant is split as a number is. Other terms go whole or not at all.
      const bool fits = candidate.factors.empty() ? candidate.coefficient / leader.coefficient != 0
                                                  : candidate.coefficient % leader.coefficient == 0;
      return fits && std::ranges::includes(candidate.factors, leader.factors, atom_precedes);
    });
    if (term == terms.end()) return {quotient, rest};
    Monomial step{term->coefficient / leader.coefficient};
    std::ranges::set_difference(term->factors, leader.factors, std::back_inserter(step.factors),
                                atom_precedes);
    const Extent part = Polynomial::sum({step});
    quotient += part;
    rest -= part * b;
  }
}

std::int64_t known_divisor(const Extent& extent) {
  if (extent.is_fixed()) return std::abs(extent.hint());
  std::int64_t divisor = 0;
  for (const Monomial& term : Polynomial::of(extent)->terms) {
    divisor = std::gcd(divisor, term.coefficient);
  }
  return divisor;
}

std::strong_ordering key_order(const Extent& a, const Extent& b) {
  if (a.hint() != b.hint()) return a.hint() <=> b.hint();
  if (a.is_fixed() || b.is_fixed()) return b.is_fixed() <=> a.is_fixed();
  const auto& left = Polynomial::of(a)->terms;
  const auto& right = Polynomial::of(b)->terms;
  return std::lexicographical_compare_three_way(left.begin(), left.end(), right.begin(),
                                                right.end(),
                                                [](const Monomial& x, const Monomial& y) {
                                                  if (factors_precede(x.factors, y.factors))
                                                    return std::strong_ordering::less;
                                                  if (factors_precede(y.factors, x.factors))
                                                    return std::strong_ordering::greater;
                                                  return x.coefficient <=> y.coefficient;
                                                });
}

void collect_sizes(const Extent& extent, std::vector<Size>& sizes) {
  if (extent.is_fixed()) return;
  const auto note = [&](const Size& size) {
    if (std::ranges::count(sizes, size.name, &Size::name) == 0) sizes.push_back(size);
    return size.value;
  };
  Substitution<std::int64_t, decltype(note)> noting{note};
  interpret(extent, noting);
}

Extent substitute(const Extent& extent, std::span<const Size> sizes) {
  const auto replace = [&](const Size& size) {
    const auto found = std::ranges::find(sizes, size.name, &Size::name);
    return Extent(found == sizes.end() ? size : *found);
  };
  Substitution<Extent, decltype(replace)> replacing{replace};
  return interpret(extent, replacing);
}

std::int64_t evaluate(const Extent& extent, std::span<const Size> sizes,
                      std::span<const std::int64_t> values) {
  const auto value_of = [&](const Size& size) {
    const auto found = std::ranges::find(sizes, size.name, &Size::name);
    check(found != sizes.end(), "each size has a value");
    return values[found - sizes.begin()];
  };
  Substitution<std::int64_t, decltype(value_of)> evaluating{value_of};
  return interpret(extent, evaluating);
}

Size pinned(Size size, std::int64_t value) {
  size.value = size.lowest = size.highest = value;
  return size;
}

IntList hints_of(const Extents& extents) {
  IntList hints(extents.size());
  std::ranges::transform(extents, hints.begin(), &Extent::hint);
  return hints;
}

bool are_fixed(const Extents& extents) { return std::ranges::all_of(extents, &Extent::is_fixed); }

Extent product_of(const Extents& extents) {
  Extent product = 1;
  for (const Extent& extent : extents) product *= extent;
  return product;
}

Extents row_major_strides(const Extents& shape) {
  Extents strides(shape.size());
  Extent stride = 1;
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    strides[axis] = stride;
    stride *= max_of(shape[axis], 1);
  }
  return strides;
}

std::string format_extents(const Extents& extents) {
  std::string text;
  for (const Extent& extent : extents) text += (text.empty() ? "" : ", ") + to_string(extent);
  return "[" + text + "]";
}

}  // namespace kw
