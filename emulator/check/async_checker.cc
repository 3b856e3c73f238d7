#include "emulator/check/async_checker.h"

#include <fmt/core.h>

#include <ranges>

#include "emulator/state/fault.h"

namespace kw::emulator {
namespace {

std::string_view agent_verb(Agent::Kind agent, bool writes) {
  switch (agent) {
    case Agent::Kind::bulk_copy:
      return writes ? "written by a bulk copy" : "read by a bulk copy";
    case Agent::Kind::bulk_reduction:
      return writes ? "updated by a bulk reduction" : "read by a bulk reduction";
    case Agent::Kind::wgmma:
      return "read by wgmma";
    case Agent::Kind::remote_store:
      break;
  }
  return "written by st.async or red.async";
}

std::string_view missing_wait(Agent::Kind agent, bool wrote, bool in_shared) {
  if (agent == Agent::Kind::wgmma) {
    return "the tile is refilled while wgmma may still read it: no wgmma.wait_group for that group "
           "is ordered before the write";
  }
  if (wrote == in_shared) {
    return "the copy may still be in flight: no wait for its phase of the mbarrier is ordered "
           "before this";
  }
  return wrote ? "the copy may still be in flight: no cp.async.bulk.wait_group for it is ordered "
                 "before this, and one with .read does not wait for the write"
               : "the buffer is refilled while the copy may still read it: no wait for that copy "
                 "is ordered before the write";
}

}  // namespace

AsyncChecker::Cell* AsyncChecker::cell_at(std::uint64_t address, bool adds) {
  const std::uint64_t key = address / ShadowPage::kBytes;
  if (key != last_key_ || (last_page_ == nullptr && adds)) {
    last_key_ = key;
    auto found = pages_.find(key);
    if (found == pages_.end() && adds) found = pages_.emplace(key, std::make_unique<Page>()).first;
    last_page_ = found == pages_.end() ? nullptr : found->second.get();
  }
  return last_page_ == nullptr ? nullptr
                               : &(*last_page_)[address % ShadowPage::kBytes / kCellBytes];
}

/// Calls `visit` with each cell, and the bytes of it that the place covers.
template <class Visit>
void AsyncChecker::for_async_cells(const Place& place, bool adds, Visit visit) {
  const std::uint64_t end = place.address + place.bytes;
  for (std::uint64_t address = place.address; address < end;) {
    const std::uint64_t count = std::min(end - address, kCellBytes - address % kCellBytes);
    if (Cell* cell = cell_at(address, adds)) {
      visit(*cell, static_cast<std::uint16_t>(((1U << count) - 1) << address % kCellBytes));
    }
    address += count;
  }
}

/// These instructions make their warp meet, or follow an `elect`, so that much order is enough.
bool AsyncChecker::precedes(const Thread& thread, ThreadId other, Time time) {
  return checker_.ordering().order(thread, other, time) != Order::unordered;
}

bool AsyncChecker::knows(const Thread& thread, Completion& completion) {
  if (completion.known_to == thread.id) return true;
  const auto leads_here = [&](const Completion::Witness& witness) {
    return precedes(thread, witness.thread, witness.time);
  };
  if (std::ranges::count(completion.witnesses, thread.id, &Completion::Witness::thread) == 0 &&
      std::ranges::none_of(completion.witnesses, leads_here)) {
    return false;
  }
  completion.known_to = thread.id;
  return true;
}

void AsyncChecker::witness(Thread& thread, Completion& completion) {
  completion.witnesses.push_back({thread.id, checker_.ordering().mark(thread)});
}

void AsyncChecker::feed(Thread& thread, const std::shared_ptr<Completion>& group) {
  std::vector<Feed>& feeds = feeds_[thread.id];
  if (feeds.empty() || feeds.back().group != group) feeds.push_back({.group = group});
  feeds.back().time = checker_.ordering().mark(thread);
}

bool AsyncChecker::follows_fed_read(const Thread& thread, const Stamp& read) {
  const auto found = feeds_.find(read.thread);
  if (agent_ == nullptr || found == feeds_.end()) return false;
  const auto next = std::ranges::lower_bound(found->second, read.time, {}, &Feed::time);
  return next != found->second.end() && knows(thread, *next->group);
}

bool AsyncChecker::meets_work(Thread& thread, const Place& place, AccessMode access) {
  has_signals_ |= access.has(kSignals) && !place.region.is_shared;
  const bool writes = access.kind != AccessKind::read;
  if (writes && agent_ == nullptr && place.region.is_shared && !access.has(kInitsBarrier))
    thread.clock.last_write = checker_.now_;
  bool met = false;
  const auto judge = [&](const Record& record, std::uint16_t bytes, bool wrote) {
    if (met || (record.bytes & bytes) == 0 || knows(thread, *record.agent.completion)) return;
    met = true;
    const std::string_view own = writes ? "written" : "read";
    report(thread, place, agent_verb(record.agent.kind, wrote),
           Stamp{.thread = record.issuer, .time = checker_.now_, .site = record.site},
           agent_ != nullptr ? agent_verb(agent_->kind, writes) : own,
           std::string(missing_wait(record.agent.kind, wrote, place.region.is_shared)) +
               doubt_waits(*checker_.launches_.back().kernel, record.agent.completion->earlier_wait,
                           place.region.is_shared ? thread.last_wait : PassedWait{}));
  };
  for_async_cells(place, false, [&](Cell& cell, std::uint16_t bytes) {
    const bool both_atomic =
        access.has(kAtomic) && cell.write.agent.kind == Agent::Kind::bulk_reduction;
    if (!both_atomic) judge(cell.write, bytes, true);
    if (!writes) return;
    for (const Record& read : cell.reads) judge(read, bytes, false);
    // Whatever conflicts with those records now conflicts with this write.
    if (bytes == 0xffff && access.kind == AccessKind::write) cell.reads.clear();
  });
  return met;
}

void AsyncChecker::access(Thread& thread, const Place& place, AccessKind kind, const Agent& agent) {
  const bool reads = kind == AccessKind::read;
  const AccessMode mode{kind, Space::generic, 1, kind == AccessKind::update ? kAtomic : kCopies};
  agent_ = &agent;
  // Such a read leaves no stamp: one warp's wait for a wgmma ends the reads of all four.
  const bool is_stamped = !reads || !place.region.is_shared;
  if (is_stamped || !meets_work(thread, place, mode)) {
    if (agent.kind != Agent::Kind::remote_store) judge_writes(thread, place, kind, agent.kind);
    if (is_stamped) {
      checker_.access(thread, place, mode);
    } else if (!place.shadow.is_defined(place.offset, place.bytes)) {
      checker_.report_undefined(thread, place, Use::read);
    }
  }
  agent_ = nullptr;
  for_async_cells(place, true, [&](Cell& cell, std::uint16_t bytes) {
    Record* record = &cell.write;
    if (reads) {
      const auto queue_of = [](const Record& read) { return read.agent.queue; };
      const auto same = std::ranges::find(cell.reads, agent.queue, queue_of);
      record = same == cell.reads.end() ? &cell.reads.emplace_back() : &*same;
    }
    if (record->agent.completion == agent.completion) {
      record->bytes |= bytes;
    } else {
      *record = {agent, thread.id, thread.site, bytes};
    }
  });
}

/// Against the ordinary writes that the place has had.
void AsyncChecker::judge_writes(const Thread& thread, const Place& place, AccessKind kind,
                                Agent::Kind agent) {
  const bool is_shared = place.region.is_shared;
  const std::string_view own = agent_verb(agent, kind != AccessKind::read);
  const auto judge = [&](const Place& part, const Stamp& write) {
    const Cell* cell = cell_at(part.address, false);
    if (cell != nullptr && cell->write.bytes != 0 && cell->write.site == write.site) return;
    if (write.use == Use::copy) {
      report(thread, part, "copied to by cp.async", write, own, "the copy has not been waited for");
    } else if (!precedes(thread, write.thread, write.time)) {
      report(thread, part, "written", write, own, "no barrier orders the write before it");
    } else if (!is_fenced(thread, write, is_shared ? kAsyncShared : kAsyncGlobal)) {
      report(thread, part, "written", write, own,
             "no proxy fence lies between them; put fence.proxy.async after the write, and before "
             "the barrier");
    }
  };
  checker_.for_last_writes(thread, place, std::cref(judge));
}

void AsyncChecker::read_tensor_map(Thread& thread, const Place& place) {
  checker_.for_last_writes(thread, place, [&](const Place& part, const Stamp& write) {
    if (is_fenced(thread, write, kTensorMapRelease) &&
        is_fenced(thread, write, kTensorMapAcquire, place.address)) {
      return;
    }
    report(thread, part, "written", write, "read as a tensor map",
           "that takes a releasing and then an acquiring fence.proxy.tensormap between them");
  });
}

void AsyncChecker::fence(Thread& thread, Proxies proxies, std::uint64_t map) {
  const Past past = checker_.ordering().past_of(thread);
  fences_[thread.id].push_back({checker_.ordering().mark(thread), past, proxies, map});
}

/// Whether some thread's fence comes after the write, and before what `thread` does now. Mostly
/// that is the writer or `thread` itself.
bool AsyncChecker::is_fenced(const Thread& thread, const Stamp& write, Proxies proxy,
                             std::uint64_t map) {
  const auto has_one = [&](ThreadId fencer) {
    const auto found = fences_.find(fencer);
    if (found == fences_.end()) return false;
    for (const ProxyFence& fence : std::views::reverse(found->second)) {
      if (fence.time < write.time) break;
      if ((fence.proxies & proxy) == 0 || fence.map != map) continue;
      if (!precedes(thread, fencer, fence.time)) continue;
      // Its earlier fences have less behind them.
      return fencer == write.thread ||
             checker_.ordering().holds(fence.past, write.thread, write.time);
    }
    return false;
  };
  if (has_one(write.thread) || has_one(thread.id)) return true;
  // One finding fails the run, and this search is too slow to repeat for each cell of a tile.
  return !checker_.evidence_.log.of(Severity::failure).empty() ||
         std::ranges::any_of(fences_ | std::views::keys, has_one);
}

void AsyncChecker::end_cluster(std::uint64_t windows, std::uint64_t bytes) {
  std::erase_if(pages_, [&](const auto& page) {
    return !has_signals_ || page.first * ShadowPage::kBytes - windows < bytes;
  });
  if (!has_signals_) {
    fences_.clear();
    feeds_.clear();
  }
  last_key_ = 0;
  last_page_ = nullptr;
}

void AsyncChecker::report(const Thread& thread, const Place& place, std::string_view earlier_verb,
                          const Stamp& earlier, std::string_view later_verb, std::string_view why) {
  const SiteRecord* sites = checker_.launches_.back().kernel->sites;
  checker_.evidence_.log.add(
      Severity::failure, kRace, sites[earlier.site].source, sites[thread.site].source, [&] {
        const Stamp later{.thread = thread.id, .time = checker_.now_, .site = thread.site};
        return fmt::format("{} is\n{} at {} and\n{} at {};\n{}",
                           describe_offset(place.region, place.offset), earlier_verb,
                           checker_.describe_place(earlier), later_verb,
                           checker_.describe_place(later), why);
      });
}

}  // namespace kw::emulator
