#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <optional>

namespace kw::libraries {

inline constexpr std::uint64_t kPageBytes = 4096;

/// Calls `visit` with each page of a range, and the range's offset and length within it.
template <class Visit>
void for_pages(std::uint64_t offset, std::uint64_t bytes, Visit visit) {
  while (bytes != 0) {
    const std::uint64_t count = std::min(bytes, kPageBytes - offset % kPageBytes);
    visit(offset / kPageBytes, offset % kPageBytes, count);
    offset += count;
    bytes -= count;
  }
}

/// Some of the bytes of a page. Unlike std::bitset, it takes ranges a word at a time.
class ByteSet {
 public:
  static ByteSet of(std::uint64_t offset, std::uint64_t bytes) {
    ByteSet set;
    set.add(offset, bytes);
    return set;
  }

  void add(std::uint64_t offset, std::uint64_t bytes) {
    for_words(offset, bytes, [&](std::size_t word, std::uint64_t bits) { words_[word] |= bits; });
  }
  void remove(std::uint64_t offset, std::uint64_t bytes) {
    for_words(offset, bytes, [&](std::size_t word, std::uint64_t bits) { words_[word] &= ~bits; });
  }
  bool holds(std::uint64_t offset, std::uint64_t bytes = 1) const {
    std::uint64_t missing = 0;
    for_words(offset, bytes,
              [&](std::size_t word, std::uint64_t bits) { missing |= bits & ~words_[word]; });
    return missing == 0;
  }

  void add(const ByteSet& other) {
    for (std::size_t word = 0; word < kWords; ++word) words_[word] |= other.words_[word];
  }
  void remove(const ByteSet& other) {
    for (std::size_t word = 0; word < kWords; ++word) words_[word] &= ~other.words_[word];
  }
  std::optional<std::uint64_t> first_in(const ByteSet& other) const {
    for (std::size_t word = 0; word < kWords; ++word) {
      const std::uint64_t both = words_[word] & other.words_[word];
      if (both != 0) return 64 * word + std::countr_zero(both);
    }
    return std::nullopt;
  }
  bool operator==(const ByteSet&) const = default;
  bool empty() const { return !first_in(*this); }

  /// Calls `visit` with the offset and the length of each run.
  template <class Visit>
  void for_runs(Visit visit) const {
    std::uint64_t start = 0;
    std::uint64_t end = 0;
    for (std::size_t word = 0; word < kWords; ++word) {
      for (std::uint64_t bits = words_[word]; bits != 0;) {
        const int first = std::countr_zero(bits);
        const int count = std::countr_one(bits >> first);
        if (64 * word + first != end) {
          if (end != start) visit(start, end - start);
          start = 64 * word + first;
        }
        end = 64 * word + first + count;
        bits &= ~(~std::uint64_t{0} >> (64 - count) << first);
      }
    }
    if (end != start) visit(start, end - start);
  }

 private:
  static constexpr std::size_t kWords = kPageBytes / 64;

  template <class Visit>
  static void for_words(std::uint64_t offset, std::uint64_t bytes, Visit visit) {
    while (bytes != 0) {
      const std::uint64_t count = std::min(bytes, 64 - offset % 64);
      visit(offset / 64, ~std::uint64_t{0} >> (64 - count) << offset % 64);
      offset += count;
      bytes -= count;
    }
  }

  std::array<std::uint64_t, kWords> words_ = {};
};

}  // namespace kw::libraries
