#pragma once

#include <cstdint>
#include <optional>
#include <vector>

namespace kw {

/// A subset of a tensor's elements, by row-major index. An empty one takes no memory.
class ElementSet {
 public:
  ElementSet() = default;
  /// Bit `i % 64` of word `i / 64` stands for element i.
  explicit ElementSet(std::vector<std::uint64_t> words);

  bool empty() const { return words_.empty(); }
  std::int64_t count() const;
  bool contains(std::int64_t flat_index) const;
  std::optional<std::int64_t> first() const;

  /// Keeps the elements that are also in `other`.
  void intersect(const ElementSet& other);

 private:
  void trim();

  std::vector<std::uint64_t> words_;
};

}  // namespace kw
