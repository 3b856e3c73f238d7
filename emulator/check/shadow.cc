#include "emulator/check/shadow.h"

#include <bit>

#include "support/arithmetic.h"

namespace kw::emulator {
namespace {

/// The widest access that the hardware has.
constexpr std::uint64_t kWidestCell = 16;
constexpr PageLock::Holder kBudgetAsHolder = -1;

template <class Cells>
void repeat_each(Cells& cells, int doublings) {
  Cells finer(cells.size() << doublings, cells.get_allocator());
  for (std::size_t index = 0; index < finer.size(); ++index) {
    finer[index] = cells[index >> doublings];
  }
  cells = std::move(finer);
}

}  // namespace

void ShadowPage::split(std::uint64_t ends) {
  const int shift = std::countr_zero(ends | kWidestCell);
  if (writes_.empty()) {
    writes_.resize(kBytes >> shift);
  } else {
    repeat_each(writes_, shift_ - shift);
    repeat_each(sharers_, shift_ - shift);
    repeat_each(lists_, shift_ - shift);
    listed_ <<= shift_ - shift;
  }
  shift_ = shift;
  measure();
}

void ShadowPage::add_sharers() {
  sharers_.resize(writes_.size());
  measure();
}

SharerLists& ShadowPage::lists_at(std::uint64_t offset) {
  if (lists_.empty()) {
    lists_.resize(writes_.size());
    measure();
  }
  return lists_[offset >> shift_];
}

void ShadowPage::measure() {
  footprint_.store(writes_.size() * sizeof(Stamp) + sharers_.size() * sizeof(Sharers) +
                       lists_.size() * sizeof(SharerLists) + listed_ * sizeof(Stamp),
                   std::memory_order_relaxed);
}

void ShadowPage::append(SharerList& list, Stamp stamp) {
  listed_ -= list.stamps.capacity();
  list.stamps.push_back(stamp);
  listed_ += list.stamps.capacity();
  list.cleared = {};
  measure();
}

void ShadowBudget::admit(PageEntry& entry, std::uint64_t key) {
  entry.ignored = is_focused() && !focus_->contains(key);
  if (entry.ignored) return;
  entry.page = std::make_unique<ShadowPage>(memory_);
  if (key == kSharedPages) return;
  const std::lock_guard lock(mutex_);
  if (entry.forgotten >= horizon_) noted_.insert(key);
  pages_.emplace_back(&entry, key);
  growth_ += ShadowPage::kBytes;
}

void ShadowBudget::note(std::uint64_t key) {
  const std::lock_guard lock(mutex_);
  noted_.insert(key);
}

void ShadowBudget::drop_pages() {
  const std::lock_guard lock(mutex_);
  growth_ = 0;
  std::uint64_t bytes = 0;
  for (const auto& [entry, key] : pages_) bytes += entry->page->footprint();
  while (bytes > limit_) {
    const auto [entry, key] = is_focused() ? pages_.back() : pages_.front();
    if (!entry->lock.try_lock(kBudgetAsHolder)) return;
    is_focused() ? pages_.pop_back() : pages_.pop_front();
    bytes -= std::min(bytes, entry->page->footprint());
    entry->forgotten = entry->page->last_used;
    entry->ignored = is_focused();
    entry->page.reset();
    entry->lock.unlock();
    if (is_focused()) noted_.insert(key);
  }
}

Shadow::Shadow(std::uint64_t address, std::uint64_t bytes, bool defined, ShadowBudget& budget)
    : address_(address),
      defined_(defined ? 0 : ceil_div(bytes, 64)),
      pages_(ceil_div(bytes, ShadowPage::kBytes)),
      budget_(&budget) {}

}  // namespace kw::emulator
