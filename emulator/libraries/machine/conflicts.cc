#include "emulator/libraries/machine/conflicts.h"

#include <fmt/core.h>

#include "emulator/state/fault.h"

namespace kw::libraries {
namespace {

constexpr std::string_view kUnorderedStreams =
    "they are on different streams, and no event or synchronisation orders them";

constexpr std::string_view kNoGridWait =
    "the launches overlap, and the thread has not passed griddepcontrol.wait";

std::string_view verb_of(Usage usage) { return usage.writes ? "written" : "read"; }

}  // namespace

void Conflicts::report(const Allocation& allocation, std::uint64_t offset, const Mark& earlier,
                       std::string_view verb, const Origin& later, std::string_view why) {
  if (!reported_.emplace(earlier.origin, &later).second) return;
  const std::string_view first =
      earlier.moment == allocation.born ? "allocated" : verb_of(earlier.usage);
  const std::string message = memory_.with_origins(
      fmt::format("offset {} of {} is\n{} {} and\n{} {};\n{}", offset, allocation.name, first,
                  memory_.describe(*earlier.origin), verb, memory_.describe(later), why));
  journal_.fail(emulator::kRace, message);
}

void Conflicts::add(Allocation& allocation, std::uint64_t page, Mark mark, const Turn& turn) {
  if (std::exchange(reported_for_, turn.moment) != turn.moment) reported_.clear();
  mark.moment = turn.moment;
  const Usage usage = mark.usage;
  if (!timeline_.precedes(allocation.born, turn.clock)) {
    report(allocation, page * kPageBytes, {allocation.made, {}, allocation.born}, verb_of(usage),
           *mark.origin, kUnorderedStreams);
  }
  std::vector<Mark>& marks = allocation.marks[page];
  std::erase_if(marks, [&](const Mark& old) { return timeline_.is_over(old.moment); });
  for (const Mark& old : marks) {
    if (!(old.usage.writes || usage.writes) || (old.usage.signals && usage.signals)) continue;
    const bool overlaps = usage.early && old.usage.writes && old.moment == turn.last_launch;
    if (!overlaps && timeline_.precedes(old.moment, turn.clock)) continue;
    if (const auto offset = old.bytes.first_in(mark.bytes)) {
      report(allocation, page * kPageBytes + *offset, old, verb_of(usage), *mark.origin,
             overlaps ? kNoGridWait : kUnorderedStreams);
    }
  }
  std::erase_if(marks, [&](Mark& old) {
    if (old.moment.lane != turn.moment.lane || old.usage != usage) return false;
    old.bytes.remove(mark.bytes);
    return old.bytes.empty();
  });
  marks.push_back(mark);
}

void Conflicts::add_free(Allocation& allocation, const Turn& turn) {
  reported_.clear();
  const Origin& origin = *memory_.this_call();
  for (const auto& [page, marks] : allocation.marks) {
    for (const Mark& old : marks) {
      if (timeline_.precedes(old.moment, turn.clock)) continue;
      report(allocation, page * kPageBytes + old.bytes.first_in(old.bytes).value_or(0), old,
             "freed", origin, kUnorderedStreams);
    }
  }
}

bool Conflicts::add_host_access(Allocation& allocation, std::uint64_t page, const ByteSet& bytes,
                                bool writes) {
  reported_.clear();
  const auto found = allocation.marks.find(page);
  if (found == allocation.marks.end()) return false;
  for (const Mark& old : found->second) {
    const std::optional<std::uint64_t> first = old.bytes.first_in(bytes);
    if (timeline_.is_over(old.moment) || !first) continue;
    if (old.usage.signals) {
      // A flag, by which the host may wait for that work.
      if (old.usage.writes) timeline_.host_waits({{old.moment.lane, old.moment.tick}});
    } else if (writes || old.usage.writes) {
      report(allocation, page * kPageBytes + *first, old, verb_of({writes}),
             *memory_.intern({"by the host", hosting::CallStack::here()}),
             "the host has not waited for that work");
    }
  }
  return !reported_.empty();
}

void Conflicts::forget_what_is_over(Allocation& allocation) const {
  for (auto page = allocation.marks.begin(); page != allocation.marks.end();) {
    std::erase_if(page->second, [&](const Mark& old) { return timeline_.is_over(old.moment); });
    page = page->second.empty() ? allocation.marks.erase(page) : std::next(page);
  }
}

}  // namespace kw::libraries
