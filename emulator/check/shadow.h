#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cstdint>
#include <cstring>
#include <deque>
#include <memory>
#include <mutex>
#include <set>
#include <vector>

#include "emulator/check/history.h"
#include "emulator/check/stamp_memory.h"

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
  barrier_init,
};

inline bool is_write(Use use) { return use >= Use::write; }
inline bool is_atomic(Use use) { return use >= Use::atomic && use <= Use::cluster_atomic; }
/// These replace a cell's value whatever it was, so the cell forgets what came before.
inline bool is_store(Use use) { return is_write(use) && !is_atomic(use); }

/// How far apart some threads are.
enum class Spread : std::uint8_t { warp, block, grid };

/// One access, as a later one needs to know it.
struct Stamp {
  ThreadId thread = 0;
  Time time = 0;
  Use use : 4 = Use::none;
  std::uint32_t site : 22 = 0;
  /// A poll or an atomic has returned what it wrote, which orders it.
  bool observed : 1 = false;
  /// It wrote the value that an unordered write had left there.
  bool repeated : 1 = false;
  /// It took the place of earlier reads or atomics, by threads within that spread of its own.
  bool hides_reads : 1 = false;
  bool hides_atomics : 1 = false;
  Spread spread : 2 = Spread::warp;
};
static_assert(sizeof(Stamp) == 12);

/// Assigns `{thread, time, use, site}`, and what it hides. GCC would put the bit-fields together a
/// byte at a time in memory, and the processor stalls when they are then read as one word.
inline void set_stamp(Stamp& stamp, ThreadId thread, Time time, Use use, std::uint32_t site,
                      bool hides_reads = false, bool hides_atomics = false,
                      Spread spread = Spread::warp) {
  using Words = std::array<std::uint32_t, 3>;
  const auto times = [](auto value, const Stamp& unit) {
    return static_cast<std::uint32_t>(value) * std::bit_cast<Words>(unit)[2];
  };
  const std::uint32_t fields = times(use, Stamp{.use = Use{1}}) + times(site, Stamp{.site = 1}) +
                               times(hides_reads, Stamp{.hides_reads = true}) +
                               times(hides_atomics, Stamp{.hides_atomics = true}) +
                               times(spread, Stamp{.spread = Spread{1}});
  stamp.thread = thread;
  stamp.time = time;
  std::memcpy(reinterpret_cast<std::byte*>(&stamp) + 2 * sizeof fields, &fields, sizeof fields);
}

/// The reads and atomics since the last write: the first that is still unordered, and the latest.
using Sharers = std::array<Stamp, 2>;

/// All of the reads, or all of the atomics.
struct SharerList {
  /// What decides whether a thread is ordered after the stamps that precede its block's barrier.
  struct Viewpoint {
    Time synced = 0;
    Time cluster_synced = 0;
    Past acquired = 0;
    bool operator==(const Viewpoint&) const = default;
  };

  std::vector<Stamp> stamps;
  /// One from which all were found ordered.
  Viewpoint cleared;
};
/// Those of reads, then those of atomics.
using SharerLists = std::array<SharerList, 2>;

/// The stamps of a piece of memory. A cell is as wide as the narrowest access has been.
class ShadowPage {
 public:
  static constexpr std::uint64_t kBytes = 4096;

  explicit ShadowPage(StampMemory& memory) : writes_(&memory), sharers_(&memory) {}

  /// Makes the cells narrow enough that a range with those bits in its ends is whole cells.
  void fit(std::uint64_t ends) {
    if (writes_.empty() || (ends & (cell_bytes() - 1)) != 0) [[unlikely]]
      split(ends);
  }
  std::uint64_t cell_bytes() const { return std::uint64_t{1} << shift_; }
  bool is_cell(std::uint64_t offset, std::uint64_t bytes) const {
    return bytes == cell_bytes() && (offset & (bytes - 1)) == 0;
  }
  Stamp& write_at(std::uint64_t offset) { return writes_[offset >> shift_]; }
  /// Null until some are added.
  Sharers* sharers_at(std::uint64_t offset) {
    return sharers_.empty() ? nullptr : &sharers_[offset >> shift_];
  }
  [[gnu::noinline]] void add_sharers();
  SharerLists& lists_at(std::uint64_t offset);
  void append(SharerList& list, Stamp stamp);
  /// This alone may be called without the page's lock.
  std::uint64_t footprint() const { return footprint_.load(std::memory_order_relaxed); }

  Time last_used = 0;

 private:
  [[gnu::noinline]] void split(std::uint64_t ends);
  void measure();

  /// Until the first `fit`, no access is as large as a cell.
  int shift_ = 63;
  std::pmr::vector<Stamp> writes_;
  std::pmr::vector<Sharers> sharers_;
  std::vector<SharerLists> lists_;
  /// The room in all lists.
  std::uint64_t listed_ = 0;
  std::atomic<std::uint64_t> footprint_ = 0;
};

/// Pages of global memory, each by the address of its first byte.
using PageSet = std::set<std::uint64_t>;
/// Stands in a PageSet for all of shared memory.
inline constexpr std::uint64_t kSharedPages = 0;

/// Lets one host thread at a time use a page. Unlike a mutex, it tells its holder that it has it.
class PageLock {
 public:
  /// Any number but zero, which no other host thread has.
  using Holder = int;

  bool is_held_by(Holder holder) const { return holder_.load(std::memory_order_relaxed) == holder; }
  bool try_lock(Holder holder) {
    Holder none = 0;
    return holder_.compare_exchange_strong(none, holder);
  }
  void lock(Holder holder) {
    for (Holder other = 0; !holder_.compare_exchange_strong(other, holder); other = 0)
      holder_.wait(other);
  }
  void unlock() {
    holder_ = 0;
    holder_.notify_all();
  }

 private:
  std::atomic<Holder> holder_ = 0;
};

struct PageEntry {
  std::unique_ptr<ShadowPage> page;
  /// When it was last used, if it has been dropped.
  Time forgotten = 0;
  bool ignored = false;
  /// Covers the page, and the bits that say which of its bytes are defined.
  PageLock lock;
};

/// Decides which pages have stamps in one run, and keeps those of global memory within a limit.
///
/// A first run stamps every page, and drops the oldest. Most are never used again; one that is may
/// hide a race, so it is noted. A focused run then stamps only the pages that were noted. It keeps
/// the oldest, so as to see those through, and notes the rest for yet another run.
///
/// Several host threads may use it. Each must then hold the lock of any page that it uses.
class ShadowBudget {
 public:
  /// `focus` is null in a first run.
  ShadowBudget(std::uint64_t bytes, const PageSet* focus) : limit_(bytes), focus_(focus) {}

  bool is_focused() const { return focus_ != nullptr; }
  /// No access before that time can race with those to come.
  void set_horizon(Time time) { horizon_ = time; }
  /// Gives the entry a page, or marks it as ignored.
  [[gnu::noinline]] void admit(PageEntry& entry, std::uint64_t key);
  void count_listed() { growth_ += sizeof(Stamp); }
  /// No reference into a page may be held across this.
  void enforce() {
    if (growth_.load(std::memory_order_relaxed) >= kGrowthBetweenCounts) drop_pages();
  }

  void note(std::uint64_t key);
  const PageSet& noted() const { return noted_; }

 private:
  static constexpr std::uint64_t kGrowthBetweenCounts = 256 * ShadowPage::kBytes;

  [[gnu::noinline]] void drop_pages();

  StampMemory memory_;
  std::uint64_t limit_;
  const PageSet* focus_;
  Time horizon_ = 1;
  /// Since the last count, roughly.
  std::atomic<std::uint64_t> growth_ = 0;
  /// Guards the two below. It is taken after a page's lock.
  std::mutex mutex_;
  std::deque<std::pair<PageEntry*, std::uint64_t>> pages_;
  PageSet noted_;
};

/// What is known of one buffer, variable or shared array: the bytes that have been written, a bit
/// for each, and the stamps of the pages that have been touched.
class Shadow {
 public:
  /// The address of a shared array is kSharedPages.
  Shadow(std::uint64_t address, std::uint64_t bytes, bool defined, ShadowBudget& budget);

  /// Null if this run leaves the page out.
  ShadowPage* page_at(std::uint64_t offset) {
    PageEntry& entry = entry_at(offset);
    if (!entry.page && !entry.ignored) budget_->admit(entry, key_of(offset));
    return entry.page.get();
  }
  PageEntry& entry_at(std::uint64_t offset) { return pages_[offset / ShadowPage::kBytes]; }
  std::uint64_t key_of(std::uint64_t offset) const {
    return address_ == kSharedPages ? kSharedPages
                                    : address_ + offset - offset % ShadowPage::kBytes;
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
  /// The same two for a cell, whose bits lie in one word.
  void define_cell(std::uint64_t offset, std::uint64_t bytes) {
    if (!defined_.empty()) defined_[offset / 64] |= bits_of_cell(offset, bytes);
  }
  bool is_cell_defined(std::uint64_t offset, std::uint64_t bytes) const {
    return defined_.empty() || (~defined_[offset / 64] & bits_of_cell(offset, bytes)) == 0;
  }
  void undefine_all() { std::ranges::fill(defined_, 0); }

 private:
  static std::uint64_t bits_of_cell(std::uint64_t offset, std::uint64_t bytes) {
    return ((std::uint64_t{1} << bytes) - 1) << offset % 64;
  }
  template <class Visit>
  void for_words(std::uint64_t offset, std::uint64_t bytes, Visit visit) const {
    while (bytes != 0 && !defined_.empty()) {
      const std::uint64_t count = std::min(bytes, 64 - offset % 64);
      visit(offset / 64, ~std::uint64_t{0} >> (64 - count) << offset % 64);
      offset += count;
      bytes -= count;
    }
  }

  std::uint64_t address_;
  /// Empty if all of it starts defined.
  std::vector<std::uint64_t> defined_;
  std::vector<PageEntry> pages_;
  ShadowBudget* budget_;
};

}  // namespace kw::emulator
