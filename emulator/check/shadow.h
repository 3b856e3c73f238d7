#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <vector>

#include "emulator/check/history.h"

namespace kw::emulator {

enum class Use : std::uint8_t {
  none,
  read,
  volatile_read,
  /// Through the read-only cache.
  cached_read,
  /// A read of a flag or an atomic. It may meet atomic and volatile writes, and leaves no stamp.
  poll,
  write,
  volatile_write,
  atomic,
  /// Atomics of a narrower scope than the device.
  block_atomic,
  cluster_atomic,
  /// The destination of a `cp.async` that has not been waited for.
  copy,
};

/// One access, as a later one needs to know it.
struct Stamp {
  ThreadId thread = 0;
  Time time = 0;
  Use use = Use::none;
  std::uint32_t site : 22 = 0;
  /// A poll or an atomic has returned what it wrote, which orders it.
  bool observed : 1 = false;
  /// It wrote the value that an unordered write had left there.
  bool repeated : 1 = false;
};

/// The reads and atomics since the last write: the first that is still unordered, and the latest.
using Sharers = std::array<Stamp, 2>;

/// The stamps of a piece of memory. A cell is as wide as the narrowest access has been.
class ShadowPage {
 public:
  static constexpr std::uint64_t kBytes = 4096;

  /// Makes the cells narrow enough that a range with those bits in its ends is whole cells.
  void fit(std::uint64_t ends) {
    if (writes_.empty() || (ends & (cell_bytes() - 1)) != 0) split(ends);
  }
  std::uint64_t cell_bytes() const { return std::uint64_t{1} << shift_; }
  Stamp& write_at(std::uint64_t offset) { return writes_[offset >> shift_]; }
  /// Null until some are added.
  Sharers* sharers_at(std::uint64_t offset) {
    return sharers_.empty() ? nullptr : &sharers_[offset >> shift_];
  }
  void add_sharers() { sharers_.resize(writes_.size()); }
  std::uint64_t footprint() const {
    return writes_.size() * sizeof(Stamp) + sharers_.size() * sizeof(Sharers);
  }

 private:
  void split(std::uint64_t ends);

  int shift_ = 0;
  std::vector<Stamp> writes_;
  std::vector<Sharers> sharers_;
};

/// Bounds the stamps of global memory, by dropping the pages that were made first.
class ShadowBudget {
 public:
  explicit ShadowBudget(std::uint64_t bytes) : limit_(bytes) {}

  void add(std::unique_ptr<ShadowPage>& page) {
    pages_.push_back(&page);
    ++added_;
  }
  /// No reference into a page may be held across this.
  void enforce() {
    if (added_ >= kPagesBetweenCounts) drop_oldest();
  }
  bool has_dropped() const { return dropped_; }

 private:
  static constexpr std::size_t kPagesBetweenCounts = 256;

  void drop_oldest();

  std::uint64_t limit_;
  std::deque<std::unique_ptr<ShadowPage>*> pages_;
  std::size_t added_ = 0;
  bool dropped_ = false;
};

/// What is known of one buffer, variable or shared array: the bytes that have been written, a bit
/// for each, and the stamps of the pages that have been touched.
class Shadow {
 public:
  /// `budget` may be null.
  Shadow(std::uint64_t bytes, bool defined, ShadowBudget* budget);

  ShadowPage& page_at(std::uint64_t offset) {
    std::unique_ptr<ShadowPage>& page = pages_[offset / ShadowPage::kBytes];
    if (!page) add_page(page);
    return *page;
  }

  void define(std::uint64_t offset, std::uint64_t bytes) {
    for_words(offset, bytes, [&](std::size_t word, std::uint64_t bits) { defined_[word] |= bits; });
  }
  bool is_defined(std::uint64_t offset, std::uint64_t bytes) const {
    std::uint64_t missing = 0;
    for_words(offset, bytes,
              [&](std::size_t word, std::uint64_t bits) { missing |= bits & ~defined_[word]; });
    return missing == 0;
  }
  void undefine_all() { std::ranges::fill(defined_, 0); }

 private:
  template <class Visit>
  void for_words(std::uint64_t offset, std::uint64_t bytes, Visit visit) const {
    while (bytes != 0 && !defined_.empty()) {
      const std::uint64_t count = std::min(bytes, 64 - offset % 64);
      visit(offset / 64, ~std::uint64_t{0} >> (64 - count) << offset % 64);
      offset += count;
      bytes -= count;
    }
  }
  void add_page(std::unique_ptr<ShadowPage>& page);

  /// Empty if all of it starts defined.
  std::vector<std::uint64_t> defined_;
  std::vector<std::unique_ptr<ShadowPage>> pages_;
  ShadowBudget* budget_;
};

}  // namespace kw::emulator
