#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "kernwright/extent.h"

// What an Extent is made of. Only code that prints or evaluates one needs to look inside.
namespace kw {

/// What polynomials do not take apart.
struct Atom {
  enum class Kind : std::uint8_t {
    /// A size divided by its `multiple`, so that divisibility shows in the coefficients.
    size,
    quotient,
    remainder,
    minimum,
  };

  Kind kind = Kind::size;
  Size size = {};
  Extent left = {};
  Extent right = {};
  /// Its identity.
  std::string text = {};
  std::int64_t hint = 0;
  std::int64_t least = 0;
  std::int64_t most = 0;
};

struct Monomial {
  std::int64_t coefficient = 0;
  /// In the order of their texts.
  std::vector<std::shared_ptr<const Atom>> factors = {};
};

struct Polynomial {
  /// The highest degree first. None is zero.
  std::vector<Monomial> terms;
  std::int64_t least = 0;
  std::int64_t most = 0;

  /// Null if it is fixed.
  static const Polynomial* of(const Extent& extent) { return extent.terms_.get(); }
  static std::vector<Monomial> terms_of(const Extent& extent);
  /// The terms may be in any order, and may repeat.
  static Extent sum(std::vector<Monomial> terms);
};

/// Computes an extent in another arithmetic, which has `constant(int64)`, `size(Size)`, `add`,
/// `multiply`, and `apply(Atom::Kind, left, right)`.
template <class Arithmetic>
auto interpret(const Extent& extent, Arithmetic& in) -> decltype(in.constant(0)) {
  const Polynomial* polynomial = Polynomial::of(extent);
  if (polynomial == nullptr) return in.constant(extent.hint());
  const auto of_atom = [&](const Atom& atom) {
    if (atom.kind != Atom::Kind::size) {
      auto left = interpret(atom.left, in);
      return in.apply(atom.kind, left, interpret(atom.right, in));
    }
    if (atom.size.multiple == 1) return in.size(atom.size);
    return in.apply(Atom::Kind::quotient, in.size(atom.size), in.constant(atom.size.multiple));
  };
  auto total = in.constant(0);
  for (const Monomial& term : polynomial->terms) {
    auto product = in.constant(term.coefficient);
    for (const auto& factor : term.factors) product = in.multiply(product, of_atom(*factor));
    total = in.add(total, product);
  }
  return total;
}

}  // namespace kw
