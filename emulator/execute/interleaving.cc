#include "emulator/execute/interleaving.h"

#include <algorithm>
#include <array>
#include <numeric>

namespace kw::emulator {

/// `std::shuffle` differs between libraries, and a seed must mean the same everywhere.
template <class T>
void Interleaving::shuffle(std::span<T> items) {
  for (std::size_t left = items.size(); left > 1; --left) {
    std::swap(items[left - 1], items[random_() % left]);
  }
}

Interleaving::Interleaving(RunOrder order, std::uint64_t clusters)
    : reversed_(order.kind == RunOrder::Kind::reversed),
      random_(order.seed),
      queue_(clusters),
      started_(clusters),
      unstarted_(clusters) {
  std::iota(queue_.begin(), queue_.end(), 0);
  if (reversed_) return;
  shuffle(std::span(queue_));
  if (order.number % 2 == 0) {
    stall_at_ = 2 + order.number / 2 % 3;
    return;
  }
  accesses_per_switch_ = std::array{1, 2, 2, 8}.at(pick(4));
  switches_per_pause_ = std::array{1, 1, 2, 16}.at(pick(4));
}

std::uint64_t Interleaving::start_cluster(bool lowest) {
  while (started_[lowest_]) ++lowest_;
  while (started_[queue_.back()]) queue_.pop_back();
  const std::uint64_t index = lowest ? lowest_ : queue_.back();
  started_[index] = true;
  --unstarted_;
  return index;
}

bool Interleaving::resumes(std::size_t paused) {
  // Each costs a stack for every thread.
  constexpr std::size_t kMostPaused = 4;
  return paused >= kMostPaused || (!reversed_ && stall_at_ == 0 && one_in(3));
}

void Interleaving::arrange(Block& block) {
  // Later blocks take over the order of the one whose place they take.
  constexpr std::uint64_t kMostArranged = 256;
  if (++arranged_ > kMostArranged) return;
  const auto reorder = [&](auto items) {
    std::ranges::sort(items);
    reversed_ ? void(std::ranges::reverse(items)) : shuffle(items);
  };
  reorder(block.order);
  for (Warp* warp : block.order) {
    reorder(warp->order);
    warp->is_reordered = true;
  }
}

Interleaving::Switch Interleaving::switch_before(Thread& thread, AccessKind kind, bool is_shared,
                                                 bool has_paused) {
  // When the holder of a lock gives way, all others spin; when every try at a compare-and-swap
  // does, all but one fail. Both cost the square of the number of threads, so both are rationed.
  constexpr std::uint64_t kMostWaits = 2048;
  constexpr std::uint64_t kFreeSwitches = 1 << 15;
  constexpr std::uint32_t kAccessesPerLaterSwitch = 37;
  if (waits_ >= kMostWaits || (reversed_ && kind == AccessKind::read)) return Switch::none;
  if (stall_at_ != 0 && ++thread.polling.signals != stall_at_) return Switch::none;
  if (switches_ < kFreeSwitches && !one_in(accesses_per_switch_)) return Switch::none;
  ++switches_;
  if (switches_ > kFreeSwitches && switches_ % kAccessesPerLaterSwitch != 0) return Switch::none;
  const bool pauses =
      !is_shared && (reversed_ || stall_at_ != 0 ? !has_paused : one_in(switches_per_pause_));
  return pauses ? Switch::cluster : Switch::thread;
}

}  // namespace kw::emulator
