#include "emulator/check/checker.h"

#include <bit>
#include <cstring>

#include "emulator/check/async_checker.h"

namespace kw::emulator {
namespace {

bool is_volatile(Use use) { return use == Use::volatile_read || use == Use::volatile_write; }

Use use_of(AccessMode access) {
  if (access.kind == AccessKind::read) {
    if (access.has(kObserves)) return Use::poll;
    if (access.has(kReadOnly)) return Use::cached_read;
    return access.has(kVolatile) ? Use::volatile_read : Use::read;
  }
  if (access.has(kInitsBarrier)) return Use::barrier_init;
  if (access.has(kBlockScope)) return Use::block_atomic;
  if (access.has(kAtomic)) return access.has(kClusterScope) ? Use::cluster_atomic : Use::atomic;
  return access.has(kVolatile) ? Use::volatile_write : Use::write;
}

Scope scope_of(Use use) {
  if (use == Use::block_atomic) return Scope::block;
  return use == Use::cluster_atomic ? Scope::cluster : Scope::device;
}

/// Flags and atomics are made to be used at the same time.
bool may_meet(Use a, Use b) {
  const auto synchronizes = [](Use use) { return use == Use::poll || is_atomic(use); };
  return (synchronizes(a) && (synchronizes(b) || b == Use::volatile_write)) ||
         (synchronizes(b) && a == Use::volatile_write);
}

template <class Visit>
[[gnu::always_inline]] inline void for_cells(const Place& place, Visit visit) {
  const std::uint64_t end = place.offset + place.bytes;
  for (std::uint64_t offset = place.offset; offset < end;) {
    ShadowPage* page = place.shadow.page_at(offset);
    if (page == nullptr) {
      offset = (offset | (ShadowPage::kBytes - 1)) + 1;
      continue;
    }
    page->fit(offset | end);
    const std::uint64_t bytes = page->cell_bytes();
    visit(Place{place.region, place.shadow, place.address + (offset - place.offset), offset, bytes},
          *page);
    offset += bytes;
  }
}

template <class Visit>
void for_pages(const Place& place, Visit visit) {
  for (std::uint64_t done = 0; done < place.bytes;) {
    const std::uint64_t offset = place.offset + done;
    const std::uint64_t bytes =
        std::min(place.bytes - done, ShadowPage::kBytes - offset % ShadowPage::kBytes);
    visit(Place{place.region, place.shadow, place.address + done, offset, bytes});
    done += bytes;
  }
}

}  // namespace

Checker::Checker(Checker& main, const Target& target, Evidence& evidence)
    : evidence_(evidence),
      now_(main.now_),
      warp_width_(main.warp_width_),
      is_out_of_time_(main.is_out_of_time_),
      has_quick_path_(main.has_quick_path_),
      budget_(main.budget_),
      is_parallel_(true),
      holder_(++main.last_helper_),
      // Only the launch before can overlap this one.
      launches_(main.launches_.end() - std::min<std::size_t>(main.launches_.size(), 2),
                main.launches_.end()) {
  ordering_.emplace(launches_.back().shape, target, now_);
  main.is_parallel_ = main.had_helpers_ = true;
}

void Checker::join(const Checker& helper, bool had_signals) {
  is_parallel_ = false;
  last_helper_ = holder_;
  helpers_found_ |= helper.has_found() || had_signals;
  now_ = std::max(now_, helper.now_);
  launches_.back().released_next |= helper.launches_.back().released_next;
}

/// The lanes of a turn mostly use the same few pages. It waits only when it holds none.
void Checker::hold_page(PageLock& lock) {
  constexpr std::size_t kMostHeld = 64;
  if (held_pages_.size() == kMostHeld || !lock.try_lock(holder_)) {
    release_pages();
    lock.lock(holder_);
  }
  held_pages_.push_back(&lock);
}

void Checker::release_pages() {
  settle();
  for (PageLock* lock : held_pages_) lock->unlock();
  held_pages_.clear();
  budget_.enforce();
}

void Checker::access_each_page(Thread& thread, const Place& place, AccessMode access) {
  for_pages(place, [&](const Place& part) { access_in_full(thread, part, access); });
}

void Checker::run_out_of_time() {
  is_out_of_time_ = evidence_.incomplete = true;
  has_quick_path_ = false;
  now_ = std::max(kLastTime, launches_.back().started);
}

Shadow& Checker::shadow_of(std::uint64_t address, std::uint64_t bytes, bool defined) {
  return shadows_.try_emplace(address, address, bytes, defined, budget_).first->second;
}

void Checker::replace_racing_reads(std::uint8_t garbage) {
  replaces_ = true;
  has_quick_path_ = false;
  evidence_.racing_reads.start_replacing(garbage);
}

void Checker::begin_launch(const KernelRecord& kernel, const LaunchShape& shape,
                           const Target& target) {
  warp_width_ = target.warp_width;
  launches_.push_back({&kernel, shape, padded_block_size(shape, target), ++now_});
  const bool overlaps = shape.dependence == Dependence::overlapped && launches_.size() > 1;
  budget_.set_horizon(launches_[launches_.size() - (overlaps ? 2 : 1)].started);
  ordering_.emplace(shape, target, now_);
  async_.reset();
}

AsyncChecker& Checker::async() {
  if (!async_) async_ = std::make_shared<AsyncChecker>(*this);
  has_quick_path_ = false;
  return *async_;
}

void Checker::for_last_writes(const Thread& thread, const Place& place,
                              const std::function<void(const Place&, const Stamp&)>& visit) {
  settle();
  const Time oldest =
      place.region.is_shared ? thread.team->clock.started : launches_.back().started;
  for_pages(place, [&](const Place& part) {
    PageLock& lock = part.shadow.entry_at(part.offset).lock;
    if (is_parallel_ && !part.region.is_shared && !lock.is_held_by(holder_)) hold_page(lock);
    for_cells(part, [&](const Place& cell, ShadowPage& page) {
      const Stamp& write = page.write_at(cell.offset % ShadowPage::kBytes);
      if (write.time >= oldest) visit(cell, write);
    });
  });
}

/// Nearly every access is a plain one, and follows those before it by its thread's own order or its
/// block's barrier. Returns false, with nothing changed, if there is more to judge than that.
[[gnu::always_inline]] inline bool Checker::stamp_plain_cell(const Thread& thread,
                                                             const Place& cell, ShadowPage& page,
                                                             Use use) {
  const LaunchRecord& launch = launches_.back();
  Time oldest = thread.team->clock.started;
  if (!cell.region.is_shared) {
    const bool overlaps = launch.shape.dependence == Dependence::overlapped &&
                          !thread.clock.knowledge.awaited_last_launch;
    oldest = overlaps ? 1 : launch.started;
  }
  const auto precedes = [&](const Stamp& earlier, bool hides_others) {
    if (earlier.time < launch.started) return false;
    return (earlier.thread == thread.id && !hides_others) ||
           (earlier.time < thread.block->clock.synced && earlier.spread != Spread::grid &&
            ordering_->same_block(thread, earlier.thread));
  };
  const auto is_harmless = [&](const Stamp& sharer) {
    if (sharer.time < oldest) return true;
    if (use == Use::atomic) return sharer.use == Use::atomic && !sharer.hides_reads;
    return sharer.use == Use::read && !sharer.hides_atomics &&
           (use == Use::read || precedes(sharer, sharer.hides_reads));
  };
  const std::uint64_t offset = cell.offset % ShadowPage::kBytes;
  Stamp& write = page.write_at(offset);
  Sharers* sharers = page.sharers_at(offset);
  if (write.time >= oldest && (write.use != Use::write || !precedes(write, false))) return false;
  if (sharers == nullptr ? use != Use::write
                         : !is_harmless((*sharers)[0]) || !is_harmless((*sharers)[1])) {
    return false;
  }
  page.last_used = now_;
  if (use != Use::write) {
    share(thread, cell.region, *sharers, use);
    return true;
  }
  set_stamp(write, thread.id, now_, use, thread.site);
  if (sharers != nullptr) *sharers = {};
  return true;
}

/// All of `access_in_full`, for the commonest case: a plain access of one cell.
template <Use kUse>
[[gnu::flatten]] void Checker::access_one_cell(Thread& thread, const Place& place,
                                               AccessMode access) {
  PageEntry& entry = place.shadow.entry_at(place.offset);
  const bool may_use = !is_parallel_ || place.region.is_shared || entry.lock.is_held_by(holder_);
  if (!may_use || !entry.page || !entry.page->is_cell(place.offset, place.bytes) ||
      (kUse != Use::write && !place.shadow.is_cell_defined(place.offset, place.bytes)) ||
      !stamp_plain_cell(thread, place, *entry.page, kUse)) [[unlikely]] {
    return access_in_full(thread, place, access);
  }
  if (kUse == Use::write) place.shadow.define_cell(place.offset, place.bytes);
  thread.clock.last_access = now_;
  if (kUse == Use::atomic) ordering_->signal(thread, place.address, /*is_update=*/true);
}

void Checker::access(Thread& thread, const Place& place, AccessMode access) {
  if (observer_ != nullptr) [[unlikely]]
    return access_observed(thread, place, access);
  access_by_kind(thread, place, access);
}

void Checker::access_observed(Thread& thread, const Place& place, AccessMode access) {
  settle();
  access = strict_.admit(thread, access, now_);
  if (!place.region.is_shared)
    observer_->access(thread, place.region, place.offset, place.bytes, access);
  access_by_kind(thread, place, access);
}

inline void Checker::access_by_kind(Thread& thread, const Place& place, AccessMode access) {
  if (place.bytes == 0) return;
  if (!has_quick_path_ || !overwrites_.empty()) return access_in_full(thread, place, access);
  const Traits traits = access.traits & ~kInStep;
  if (traits == 0 && access.kind == AccessKind::read)
    return access_one_cell<Use::read>(thread, place, access);
  if (traits == 0 && access.kind == AccessKind::write)
    return access_one_cell<Use::write>(thread, place, access);
  if (traits == kAtomic && access.kind == AccessKind::update)
    return access_one_cell<Use::atomic>(thread, place, access);
  access_in_full(thread, place, access);
}

void Checker::access_in_full(Thread& thread, const Place& place, AccessMode access) {
  if (is_parallel_ && !place.region.is_shared) {
    if (place.offset % ShadowPage::kBytes + place.bytes > ShadowPage::kBytes)
      return access_each_page(thread, place, access);
    if (PageLock& lock = place.shadow.entry_at(place.offset).lock; !lock.is_held_by(holder_))
      hold_page(lock);
  }
  const Use use = use_of(access);
  if (access.kind != AccessKind::write && !place.shadow.is_defined(place.offset, place.bytes)) {
    report_undefined(thread, place, use);
  }
  if (access.kind != AccessKind::read) place.shadow.define(place.offset, place.bytes);
  if (async_ && async_->meets_work(thread, place, access)) return;
  stamp(thread, place, use, access);
  if (access.has(kSignals)) synchronize(thread, place.address, access);
  if (replaces_ && use == Use::read && !access.has(kCopies)) {
    evidence_.racing_reads.replace(Stamp{thread.id, now_, use, thread.site},
                                   std::bit_cast<std::byte*>(place.address), place.offset,
                                   place.bytes);
  }
}

void Checker::synchronize(Thread& thread, std::uint64_t address, AccessMode access) {
  // A volatile read that does not look like a poll may still be one.
  if (access.has(kObserves) || access.kind == AccessKind::read) ordering_->observe(thread, address);
  if (access.has(kAcquires)) ordering_->acquire(thread);
  if (access.has(kReleases)) ordering_->release(thread, access.scope());
  if (access.kind != AccessKind::read) {
    ordering_->signal(thread, address, access.kind == AccessKind::update);
  }
}

void Checker::start_copy(Thread& thread, const Place& place) {
  place.shadow.define(place.offset, place.bytes);
  if (async_ && async_->meets_work(thread, place, AccessMode{AccessKind::write, Space::shared}))
    return;
  stamp(thread, place, Use::copy, {});
}

void Checker::finish_copy(const Thread& thread, const Place& place, std::uint32_t site) {
  settle();
  for_cells(place, [&](const Place& cell, ShadowPage& page) {
    page.write_at(cell.offset % ShadowPage::kBytes) = Stamp{thread.id, now_, Use::write, site};
  });
}

[[gnu::flatten]] void Checker::stamp(Thread& thread, const Place& place, Use use,
                                     AccessMode access) {
  settle();
  if (is_out_of_time_) return;
  if (!is_parallel_) budget_.enforce();
  thread.clock.last_access = now_;
  const bool is_plain = (use == Use::read || use == Use::write || use == Use::atomic) &&
                        !access.has(kObserves) && !budget_.is_focused();
  for_cells(place, [&](const Place& cell, ShadowPage& page) {
    if (!is_plain || !stamp_plain_cell(thread, cell, page, use))
      stamp_cell(thread, cell, page, use, access);
  });
}

void Checker::stamp_cell(const Thread& thread, const Place& cell, ShadowPage& page, Use use,
                         AccessMode access) {
  Stamp now;
  set_stamp(now, thread.id, now_, use, thread.site);
  const bool observes = access.has(kObserves);
  const std::uint64_t offset = cell.offset % ShadowPage::kBytes;
  // Each cluster finds the stamps of the one before it in its shared memory.
  const Time oldest = cell.region.is_shared ? thread.team->clock.started : 1;
  page.last_used = now.time;
  Stamp& write = page.write_at(offset);
  Conflict conflict{&cell.region, cell.offset, cell.bytes,    cell.shadow.key_of(cell.offset),
                    write,        now,         access.scope()};
  if (write.time >= oldest && judge(thread, conflict)) {
    const auto* memory = std::bit_cast<const std::byte*>(cell.address);
    overwrites_.push_back({conflict, &thread, &write, memory, cell.bytes});
    std::memcpy(overwrites_.back().before.data(), memory, cell.bytes);
    // The same value again changes nothing for a reader, and another is a race in any case.
    conflict.later.repeated = true;
  }
  if (observes && write.use == Use::volatile_write) write.observed = true;

  if (budget_.is_focused()) {
    meet_all_sharers(thread, page, conflict, observes);
  } else if (!is_store(now.use) || page.sharers_at(offset) != nullptr) {
    meet_two_sharers(thread, page, conflict, observes);
  }
  if (is_store(now.use)) write = now;
}

// Two accesses conflict, and the later one is being made. They are safe if a chain of barriers, or
// of fences and flags, leads from the one to the other:
//
//     thread A   write x --> fence --> write flag
//                                           |
//     thread B                         read flag --> fence --> read x
//
// With the whole chain they are `ordered`, and without B's fence `unacquired`. Flags and atomics
// need no chain, within their scope. All else is a race, and what is left is to say how bad: it is
// a warning where hardware gives the right result though it does not promise to, and it depends on
// the values where two stores may be alike or a load may be dropped.
bool Checker::judge(const Thread& thread, const Conflict& conflict) {
  const Stamp& earlier = conflict.earlier;
  const Use later = conflict.later.use;
  if (earlier.time < launches_.back().started) {
    judge_across_launches(thread, conflict);
    return false;
  }
  if (earlier.use == Use::copy) {
    report(Severity::failure, conflict, "the copy has not been waited for");
    return false;
  }
  if (earlier.use == Use::cached_read || later == Use::cached_read) {
    report(Severity::failure, conflict,
           "what __ldg or ld.global.nc reads may not be written anywhere in the launch");
    return false;
  }
  if (const std::string_view why =
          observer_ == nullptr ? "" : strict_.objection(thread, earlier, later, *ordering_);
      !why.empty()) {
    report(Severity::failure, conflict, why);
    return false;
  }
  const bool out_of_scope =
      !ordering_->reaches(std::min(scope_of(earlier.use), conflict.scope), thread, earlier.thread);
  if (!out_of_scope && (earlier.observed || may_meet(earlier.use, later))) return false;

  const Order order = ordering_->order(thread, earlier.thread, earlier.time);
  if (order == Order::ordered) return false;
  if (async_ && earlier.use == Use::read && conflict.region->is_shared &&
      async_->follows_fed_read(thread, earlier)) {
    return false;
  }
  const bool inits = earlier.use == Use::barrier_init;
  if (inits && ordering_->is_init_released(thread, earlier.thread, earlier.time)) return false;
  const bool any_volatile = is_volatile(earlier.use) || is_volatile(later);
  if (inits && later == Use::read && order != Order::unacquired) {
    report(Severity::failure, conflict,
           "nothing publishes the mbarrier; that takes a barrier, and fence.mbarrier_init before "
           "a cluster's that is .relaxed");
  } else if (order == Order::unacquired) {
    if (later == Use::read) {
      report(Severity::warning, conflict,
             "only the writer has a fence, so the read could be served from a stale cache; make it "
             "volatile, or fence after seeing the flag");
    }
  } else if (order == Order::met) {
    report(Severity::warning, conflict,
           "only a shuffle or vote lies between them, and those are not promised to order memory; "
           "add __syncwarp()");
  } else if (any_volatile && ordering_->same_warp(thread, earlier.thread) &&
             earlier.time < thread.warp->clock.step) {
    report(Severity::failure, conflict,
           "this relies on a warp's lanes running in lockstep, which is not promised; add "
           "__syncwarp()");
  } else if (is_store(earlier.use) && is_store(later) && later != Use::copy) {
    return true;
  } else if (earlier.repeated && !is_write(later)) {
    report(Severity::warning, conflict, "nothing orders them, but all writers wrote one value");
  } else if (!out_of_scope && any_volatile && (is_atomic(earlier.use) || is_atomic(later))) {
    report(Severity::warning, conflict, "the read may or may not see the atomic's result");
  } else if (out_of_scope && may_meet(earlier.use, later)) {
    report(Severity::failure, conflict, "the atomic's scope does not reach the other block");
  } else if (earlier.use == Use::read || later == Use::read) {
    evidence_.racing_reads.add(later == Use::read ? conflict.later : earlier, conflict.offset,
                               conflict.bytes);
    // The cell may have had other readers that race.
    if (!budget_.is_focused()) budget_.note(conflict.page);
    report_unordered(thread, conflict, Severity::if_used);
  } else {
    report_unordered(thread, conflict);
  }
  return false;
}

void Checker::judge_across_launches(const Thread& thread, const Conflict& conflict) {
  if (launches_.back().shape.dependence != Dependence::overlapped ||
      thread.clock.knowledge.awaited_last_launch) {
    return;
  }
  const LaunchRecord& last = launches_[launches_.size() - 2];
  if (conflict.earlier.time < last.started) return;
  // Unless it says otherwise, a launch has made its reads when the next starts; its writes may
  // still be on their way.
  if (!is_write(conflict.earlier.use) && !last.released_next) return;
  if (may_meet(conflict.earlier.use, conflict.later.use)) return;
  report(Severity::failure, conflict,
         "the launches overlap, and the thread has not passed griddepcontrol.wait");
}

void Checker::judge_overwrites() {
  const auto is_same = [](const Overwrite& overwrite) {
    return std::memcmp(overwrite.memory, overwrite.before.data(), overwrite.bytes) == 0;
  };
  const auto changed = std::ranges::find_if_not(overwrites_, is_same);
  if (changed != overwrites_.end()) {
    report_unordered(*changed->thread, changed->conflict);
  } else {
    for (const Overwrite& overwrite : overwrites_) overwrite.stamp->repeated = true;
    report(Severity::warning, overwrites_[0].conflict,
           "nothing orders them, but they write the same value");
  }
  overwrites_.clear();
}

}  // namespace kw::emulator
