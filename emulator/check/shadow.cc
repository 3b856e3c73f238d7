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
  }
  shift_ = shift;
}

void ShadowBudget::drop_oldest() {
  added_ = 0;
  std::uint64_t bytes = 0;
  for (const auto* page : pages_) bytes += (*page)->footprint();
  for (; bytes > limit_; pages_.pop_front()) {
    bytes -= (*pages_.front())->footprint();
    pages_.front()->reset();
    dropped_ = true;
  }
}

Shadow::Shadow(std::uint64_t bytes, bool defined, ShadowBudget* budget)
    : defined_(defined ? 0 : (bytes + 63) / 64),
      pages_((bytes + ShadowPage::kBytes - 1) / ShadowPage::kBytes),
      budget_(budget) {}

void Shadow::add_page(std::unique_ptr<ShadowPage>& page) {
  page = std::make_unique<ShadowPage>();
  if (budget_ != nullptr) budget_->add(page);
}

}  // namespace kw::emulator
