#include "harness/oracle/reference/element_set.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace kw {

ElementSet::ElementSet(std::vector<std::uint64_t> words) : words_(std::move(words)) { trim(); }

std::int64_t ElementSet::count() const {
  std::int64_t total = 0;
  for (const std::uint64_t word : words_) total += std::popcount(word);
  return total;
}

bool ElementSet::contains(std::int64_t flat_index) const {
  const auto word = static_cast<std::size_t>(flat_index / 64);
  return word < words_.size() && (words_[word] >> (flat_index % 64) & 1) != 0;
}

std::optional<std::int64_t> ElementSet::first() const {
  const auto word = std::ranges::find_if(words_, [](std::uint64_t bits) { return bits != 0; });
  if (word == words_.end()) return std::nullopt;
  return (word - words_.begin()) * 64 + std::countr_zero(*word);
}

void ElementSet::intersect(const ElementSet& other) {
  words_.resize(std::min(words_.size(), other.words_.size()));
  for (std::size_t i = 0; i < words_.size(); ++i) words_[i] &= other.words_[i];
  trim();
}

void ElementSet::trim() {
  while (!words_.empty() && words_.back() == 0) words_.pop_back();
  words_.shrink_to_fit();
}

}  // namespace kw
