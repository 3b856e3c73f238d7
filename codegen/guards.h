#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "ir/graph.h"

namespace kw {

/// For each of a graph's sizes, the values that one variant serves. Each `value` is the largest,
/// which the variant is scheduled for.
using Guard = std::vector<Size>;

/// Divides the values of a graph's sizes into classes. A variant serves one class of each size.
class SizeClasses {
 public:
  explicit SizeClasses(const Graph& graph);

  /// A value belongs to the first that admits it, as the ends of each do.
  const std::vector<Size>& of(std::size_t size) const { return classes_[size]; }
  /// Throws InputError, with the size's name, for a value outside its range.
  std::size_t find(std::size_t size, std::int64_t value) const;
  Guard guard_for(std::span<const std::int64_t> values) const;

  /// How many guards there are.
  double count() const;
  /// All of them, the last size's classes changing fastest.
  std::vector<Guard> all() const;
  /// Calls `variant_at` with values until the guards that it returns cover all. The first of those
  /// that admits a call's values is the call's. Throws InputError if there are too many.
  void visit_variants(const std::function<Guard(std::span<const std::int64_t>)>& variant_at) const;

 private:
  std::vector<Size> sizes_;
  std::vector<std::vector<Size>> classes_;
};

}  // namespace kw
