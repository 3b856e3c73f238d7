#include "emulator/check/checker.h"

// The reads and atomics that a cell has had since its last write.
namespace kw::emulator {
namespace {

/// Whether only one block can reach the region, so that its barrier orders all that came before.
bool is_blocks_own(const Thread& thread, const Region& region) {
  return region.is_shared && thread.team->blocks.size() == 1;
}

}  // namespace

void Checker::meet_two_sharers(const Thread& thread, ShadowPage& page, Conflict& conflict,
                               bool observes) {
  const Stamp now = conflict.later;
  const std::uint64_t offset = conflict.offset % ShadowPage::kBytes;
  if (page.sharers_at(offset) == nullptr) page.add_sharers();
  Sharers& sharers = *page.sharers_at(offset);
  const Time oldest = conflict.region->is_shared ? thread.team->clock.started : 1;
  for (Stamp& sharer : sharers) {
    if (sharer.time < oldest) sharer = Stamp();
    if (sharer.use == Use::none || now.repeated) continue;
    if (is_write(now.use) || is_atomic(sharer.use)) {
      conflict.earlier = sharer;
      judge(thread, conflict);
    }
    const bool meets_atomics = is_atomic(now.use) || now.use == Use::poll;
    if (((sharer.hides_reads && is_write(now.use)) || (sharer.hides_atomics && !meets_atomics)) &&
        !covers_hidden(thread, sharer)) {
      budget_.note(conflict.page);
    }
    if (observes) {
      sharer.observed = is_atomic(sharer.use);
      sharer.hides_atomics = false;
    }
  }
  if (is_store(now.use)) {
    sharers = Sharers();
  } else if (now.use != Use::poll) {
    share(thread, *conflict.region, sharers, now.use);
  }
}

/// Whether one barrier puts all that the stamp hides before what the thread does now.
bool Checker::covers_hidden(const Thread& thread, const Stamp& sharer) const {
  if (sharer.time < launches_.back().started) return true;
  if (sharer.spread == Spread::grid || !ordering_->same_block(thread, sharer.thread)) return false;
  return sharer.time < thread.block->clock.synced ||
         (sharer.spread == Spread::warp && ordering_->same_warp(thread, sharer.thread) &&
          sharer.time < ordering_->warp_synced(*thread.warp));
}

/// A later write that is unordered with any of many reads is mostly so with the first or the last.
void Checker::share(const Thread& thread, const Region& region, Sharers& sharers, Use use) const {
  const Time started = region.is_shared ? thread.team->clock.started : launches_.back().started;
  // Whether all that conflicts with `old` and follows this access also follows `old`.
  const auto is_implied = [&](const Stamp& old) {
    const bool alike = is_atomic(old.use) == is_atomic(use);
    return old.observed || (old.thread == thread.id && old.use == use) ||
           (alike && ordering_->same_block(thread, old.thread) &&
            old.time < thread.block->clock.synced);
  };
  const Time floor =
      is_blocks_own(thread, region) ? std::max(started, thread.block->clock.synced) : started;
  const Stamp& first = sharers[0];
  // No barrier makes up for a read through the read-only cache, so one of those is always kept.
  const bool keeps_first = first.time >= floor && (first.use == Use::cached_read ||
                                                   (use != Use::cached_read && !is_implied(first)));
  Stamp& old = sharers[keeps_first ? 1 : 0];
  if (old.time < floor) return set_stamp(old, thread.id, now_, use, thread.site);
  const bool hides = !is_implied(old);
  const bool hides_reads = old.hides_reads || (hides && !is_atomic(old.use));
  const bool hides_atomics = old.hides_atomics || (hides && is_atomic(old.use));
  Spread spread = Spread::warp;
  if (hides_reads || hides_atomics) {
    const Spread apart = ordering_->same_block(thread, old.thread) ? Spread::block : Spread::grid;
    spread = std::max(Spread{old.spread},
                      ordering_->same_warp(thread, old.thread) ? Spread::warp : apart);
  }
  set_stamp(old, thread.id, now_, use, thread.site, hides_reads, hides_atomics, spread);
}

void Checker::meet_all_sharers(const Thread& thread, ShadowPage& page, Conflict& conflict,
                               bool observes) {
  // The budget counts only global memory.
  constexpr std::uint64_t kMostSharedFootprint = 4 << 20;
  const Stamp now = conflict.later;
  const Region& region = *conflict.region;
  Time floor = launches_.back().started;
  if (region.is_shared) floor = thread.team->clock.started;
  if (is_blocks_own(thread, region)) floor = std::max(floor, thread.block->clock.synced);
  SharerLists& lists = page.lists_at(conflict.offset % ShadowPage::kBytes);
  for (SharerList& list : lists) {
    if (!list.stamps.empty() && list.stamps.back().time < floor) list.stamps.clear();
  }
  auto& [reads, atomics] = lists;
  if (is_write(now.use) && !now.repeated) judge_list(thread, reads, conflict);
  if (!is_atomic(now.use) && now.use != Use::poll && !now.repeated)
    judge_list(thread, atomics, conflict);
  if (is_store(now.use)) reads.stamps.clear();
  if (is_store(now.use) || observes) atomics.stamps.clear();
  if (is_store(now.use) || now.use == Use::poll) return;

  SharerList& list = is_atomic(now.use) ? atomics : reads;
  if (!list.stamps.empty()) {
    const Stamp& last = list.stamps.back();
    if (last.thread == now.thread && last.time == now.time && last.site == now.site) return;
  }
  if (region.is_shared && page.footprint() > kMostSharedFootprint) {
    evidence_.incomplete = true;
    return;
  }
  page.append(list, now);
  if (!region.is_shared) budget_.count_listed();
}

void Checker::judge_list(const Thread& thread, SharerList& list, Conflict& conflict) {
  // A second or two. Only many reads that all meet many atomics come near it.
  constexpr std::uint64_t kMostComparisons = std::uint64_t{1} << 27;
  if (list.stamps.empty()) return;
  const SharerList::Viewpoint viewpoint{thread.block->clock.synced, thread.clock.cluster_synced,
                                        thread.clock.knowledge.acquired};
  const bool all_before_barrier = list.stamps.back().time < viewpoint.synced;
  if (all_before_barrier && viewpoint == list.cleared) return;
  // A store clears the lists, so it pays for each stamp once.
  const bool repeats = !is_store(conflict.later.use);
  if (repeats) comparisons_ += list.stamps.size();
  if (repeats && comparisons_ > kMostComparisons) {
    evidence_.incomplete = true;
    return;
  }
  bool all_ordered = true;
  for (const Stamp& earlier : list.stamps) {
    if (ordering_->order(thread, earlier.thread, earlier.time) == Order::ordered) continue;
    all_ordered = false;
    conflict.earlier = earlier;
    judge(thread, conflict);
  }
  if (all_ordered && all_before_barrier) list.cleared = viewpoint;
}

}  // namespace kw::emulator
