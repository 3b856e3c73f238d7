#include "emulator/check/shadow.h"

#include <bit>

namespace kw::emulator {
namespace {

/// The widest access that the hardware has.
constexpr std::uint64_t kWidestCell = 16;

template <class Cell>
void repeat_each(std::vector<Cell>& cells, int doublings) {
  std::vector<Cell> finer(cells.size() << doublings);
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
}

void ShadowPage::append(SharerList& list, Stamp stamp) {
  listed_ -= list.stamps.capacity();
  list.stamps.push_back(stamp);
  listed_ += list.stamps.capacity();
  list.cleared = {};
}

void ShadowBudget::admit(PageEntry& entry, std::uint64_t key) {
  entry.ignored = is_focused() && !focus_->contains(key);
  if (entry.ignored) return;
  entry.page = std::make_unique<ShadowPage>();
  if (key == kSharedPages) return;
  if (entry.forgotten >= horizon_) note(key);
  pages_.emplace_back(&entry, key);
  growth_ += ShadowPage::kBytes;
}

void ShadowBudget::drop_pages() {
  growth_ = 0;
  std::uint64_t bytes = 0;
  for (const auto& [entry, key] : pages_) bytes += entry->page->footprint();
  while (bytes > limit_) {
    const auto [entry, key] = is_focused() ? pages_.back() : pages_.front();
    is_focused() ? pages_.pop_back() : pages_.pop_front();
    bytes -= entry->page->footprint();
    *entry = {.forgotten = entry->page->last_used, .ignored = is_focused()};
    if (is_focused()) note(key);
  }
}

Shadow::Shadow(std::uint64_t address, std::uint64_t bytes, bool defined, ShadowBudget& budget)
    : address_(address),
      defined_(defined ? 0 : (bytes + 63) / 64),
      pages_((bytes + ShadowPage::kBytes - 1) / ShadowPage::kBytes),
      budget_(&budget) {}

}  // namespace kw::emulator
