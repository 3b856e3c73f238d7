#include <fmt/core.h>

#include "emulator/check/checker.h"
#include "emulator/state/fault.h"

namespace kw::emulator {
namespace {

std::string_view verb(Use use) {
  constexpr std::array kVerbs = {"",
                                 "read",
                                 "read (volatile)",
                                 "read through the read-only cache",
                                 "polled",
                                 "written",
                                 "written (volatile)",
                                 "updated atomically",
                                 "updated atomically",
                                 "updated atomically",
                                 "copied to by cp.async",
                                 "initialised as an mbarrier"};
  return kVerbs.at(static_cast<std::size_t>(use));
}

}  // namespace

const Checker::LaunchRecord& Checker::launch_of(const Stamp& stamp) const {
  return *std::prev(std::ranges::upper_bound(launches_, stamp.time, {}, &LaunchRecord::started));
}

std::string Checker::describe_place(const Stamp& stamp) const {
  const LaunchRecord& launch = launch_of(stamp);
  const LaunchShape& shape = launch.shape;
  const std::uint64_t block = stamp.thread / launch.padded_block;
  return describe_thread(
      *launch.kernel, stamp.site,
      block_index(shape, block / shape.cluster.volume(), block % shape.cluster.volume()),
      coordinates(stamp.thread % launch.padded_block, shape.block));
}

std::string Checker::describe(const Stamp& stamp) const {
  return fmt::format("{} at {}", verb(stamp.use), describe_place(stamp));
}

void Checker::report(Severity severity, const Conflict& conflict, std::string_view why) {
  const auto line = [&](const Stamp& stamp) {
    return launch_of(stamp).kernel->sites[stamp.site].source;
  };
  evidence_.log.add(severity, kRace, line(conflict.earlier), line(conflict.later), [&] {
    return fmt::format("{} is\n{} and\n{};\n{}", describe_offset(*conflict.region, conflict.offset),
                       describe(conflict.earlier), describe(conflict.later), why);
  });
}

void Checker::report_unordered(const Thread& thread, const Conflict& conflict, Severity severity) {
  const ThreadId a = conflict.earlier.thread;
  const ThreadId b = conflict.later.thread;
  const std::uint32_t block = launches_.back().padded_block;
  std::string_view why = "no barrier lies between these threads of one block";
  if (a / warp_width_ == b / warp_width_) {
    why = "nothing orders these lanes of one warp";
  } else if (a / block == b / block && conflict.earlier.time < thread.block->clock.met) {
    why = "only an s_barrier lies between them, and it has no fence; use __syncthreads()";
  } else if (a / block != b / block) {
    why = conflict.region->is_shared
              ? "no cluster barrier lies between these blocks"
              : "nothing orders these blocks; that takes a __threadfence() after the first access, "
                "and then a flag or an atomic that the second block sees";
  }
  if (!async_ || !ordering_->same_cluster(thread, a)) return report(severity, conflict, why);
  const Thread& other = ordering_->mate(thread, a);
  report(
      severity, conflict,
      std::string(why) + doubt_waits(*launches_.back().kernel, thread.last_wait, other.last_wait));
}

void Checker::report_undefined(const Thread& thread, const Place& place, Use use) {
  const char* line = launches_.back().kernel->sites[thread.site].source;
  evidence_.log.add(Severity::if_used, kUninitializedRead, line, place.region.name, [&] {
    std::uint64_t offset = place.offset;
    while (place.shadow.is_defined(offset, 1)) ++offset;
    return fmt::format("{} has not been written when it is\n{}",
                       describe_offset(place.region, offset),
                       describe(Stamp{thread.id, now_, use, thread.site}));
  });
}

void Checker::use_unset_local(const Thread& thread) {
  const KernelRecord& kernel = *launches_.back().kernel;
  evidence_.log.add(
      Severity::if_local_used, kUninitializedRead, kernel.sites[thread.site].source, nullptr, [&] {
        return "a local variable or a register has not been written when it is\nused at " +
               describe_thread(kernel, thread);
      });
}

void Checker::shuffle_from_nowhere(const Thread& thread, std::uint32_t source_lane) {
  const KernelRecord& kernel = *launches_.back().kernel;
  evidence_.log.add(
      Severity::if_used, kInvalidShuffle, kernel.sites[thread.site].source, nullptr, [&] {
        return fmt::format(
            "a value is taken from lane {}, which takes no part in the shuffle at\n{}", source_lane,
            describe_thread(kernel, thread));
      });
}

}  // namespace kw::emulator
