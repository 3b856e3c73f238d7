#include <fmt/core.h>

#include <bit>
#include <utility>

#include "emulator/execute/agents.h"
#include "emulator/execute/cluster.h"

namespace kw::emulator {
namespace {

constexpr std::uint32_t kWarpLanes = 32;

bool same_product(const TensorCores::Operands& a, const TensorCores::Operands& b) {
  return std::bit_cast<std::uint64_t>(a.form) == std::bit_cast<std::uint64_t>(b.form) &&
         a.a_descriptor == b.a_descriptor && a.b_descriptor == b.b_descriptor &&
         a.accumulates == b.accumulates;
}

}  // namespace

TensorCores::TensorCores(Agents& agents) : agents_(agents) {}

TensorCores::Lane& TensorCores::lane_of(const Thread& thread) {
  if (lanes_.empty()) lanes_.resize(thread.team->threads.size());
  return lanes_[&thread - thread.team->threads.data()];
}

TensorCores::Warpgroup& TensorCores::warpgroup_of(const Thread& thread) {
  constexpr std::size_t kThreads = kWarpgroupWarps * kWarpLanes;
  const std::span<Thread> threads = thread.block->threads;
  const std::size_t first = (&thread - threads.data()) / kThreads * kThreads;
  if (first + kThreads > threads.size()) {
    agents_.cluster().fault(thread, [] { return "wgmma needs a whole warpgroup of 128 threads"; });
  }
  return warpgroups_[&threads[first]];
}

/// `group` counts from zero.
const Agent& TensorCores::reader(const Thread& thread, std::int32_t group) {
  Warpgroup& warpgroup = warpgroup_of(thread);
  while (std::ssize(warpgroup.readers) <= group) {
    warpgroup.readers.push_back({Agent::Kind::wgmma, &warpgroup, std::make_shared<Completion>()});
  }
  return warpgroup.readers[group];
}

void TensorCores::multiply(Thread& thread) {
  const std::optional<Operands>& offered = lane_of(thread).operands;
  if (!offered) return;
  const Operands operands = *offered;
  Cluster& cluster = agents_.cluster();
  LaneWords words = {};
  Lane* lanes = &lane_of(thread.warp->lanes[0]);
  for (std::uint32_t index = 0; index < kWarpLanes; ++index) {
    const std::optional<Operands> own =
        index < thread.warp->lanes.size() ? std::exchange(lanes[index].operands, {}) : std::nullopt;
    if (!own || !same_product(*own, operands)) {
      cluster.fault(thread, kInvalidShuffle, [=] {
        return fmt::format("a tensor-core instruction needs all 32 lanes alike, and lane {} {}",
                           index, !own ? "takes no part" : "gives another, or other tiles");
      });
    }
    words[index] = own->words;
  }
  product_.load(operands.form, words, operands.accumulates);
  if (operands.form.a_is_shared) load_shared(thread, operands, /*of_a=*/true);
  if (operands.form.is_wgmma) load_shared(thread, operands, /*of_a=*/false);
  if (operands.form.is_sparse && !product_.spread(words)) {
    cluster.fault(thread, [] {
      return "the metadata of a sparse product names one place twice, or half of a tf32";
    });
  }
  constexpr int kHopper = 90;
  product_.multiply(cluster.grid().target.compute_capability() < kHopper);
  product_.store(words);
}

/// Each warp reads all of B, and its own 16 rows of A.
void TensorCores::load_shared(Thread& thread, const Operands& operands, bool of_a) {
  const MmaForm form = operands.form;
  const MatrixDescriptor descriptor(of_a ? operands.a_descriptor : operands.b_descriptor);
  const unsigned first = of_a ? thread.get(Register::warp) % kWarpgroupWarps * form.m : 0;
  const unsigned lines = of_a ? form.m : form.n;
  const unsigned depths = of_a ? form.stored_depth() : form.k;
  const Agent& agent = reader(thread, lane_of(thread).committed);
  const auto load = [&](Fragment::Position at, std::uint32_t offset) {
    const std::byte* chunk = thread.block->block_window + offset;
    agents_.cluster().memory().check_agent(thread, std::bit_cast<std::uint64_t>(chunk), kChunkBytes,
                                           AccessMode{AccessKind::read, Space::shared}, agent);
    product_.load_chunk(of_a, at, chunk);
  };
  if (of_a ? form.a_transposed : form.b_transposed) {
    for (unsigned depth = 0; depth < depths; ++depth) {
      for (unsigned line = 0; line < lines; line += 8) {
        load({line, depth}, descriptor.along_lines((first + line) / 8, depth));
      }
    }
    return;
  }
  const unsigned per_chunk = 8 * kChunkBytes / bits_of(form.a);
  for (unsigned line = 0; line < lines; ++line) {
    for (unsigned chunk = 0; chunk * per_chunk < depths; ++chunk) {
      load({line, chunk * per_chunk}, descriptor.along_depth(first + line, chunk));
    }
  }
}

std::int32_t TensorCores::issue(Thread& thread, const Operands& operands, std::int32_t least_tag) {
  Lane& lane = lane_of(thread);
  // A compiler may move a register's write past the fence that the source has, and ptxas mends
  // that. So only a write with no fence near it counts.
  if (lane.fences == 0 || (!lane.is_fenced && least_tag == -1 - lane.fences)) {
    agents_.cluster().fault(thread, kRace, [] {
      return "no wgmma.fence lies between this wgmma and the last write of its registers";
    });
  }
  lane.last_site = thread.site;
  if (AsyncChecker* checker = agents_.checker();
      checker != nullptr && (!operands.form.a_is_shared || operands.form.is_sparse)) {
    checker->feed(thread, reader(thread, lane.committed).completion);
  }
  offer(thread, operands);
  return lane.committed + 1;
}

void TensorCores::fence(Thread& thread) {
  Lane& lane = lane_of(thread);
  ++lane.fences;
  lane.is_fenced = true;
}

void TensorCores::commit(Thread& thread) {
  const std::int32_t groups = ++lane_of(thread).committed;
  Warpgroup& warpgroup = warpgroup_of(thread);
  std::int32_t& of_warp = warpgroup.committed[thread.get(Register::warp) % kWarpgroupWarps];
  if (groups <= of_warp) return;
  of_warp = groups;
  if (std::ranges::min(warpgroup.committed) < groups) return;
  for (Thread* sleeper : warpgroup.sleepers) agents_.wake(*sleeper);
  warpgroup.sleepers.clear();
}

/// A group is the work of all four warps, so one thread's wait frees the tiles for all.
void TensorCores::wait(Thread& thread, std::uint32_t groups_left) {
  Cluster::trace(thread, groups_left);
  Lane& lane = lane_of(thread);
  lane.is_fenced = false;
  const std::int64_t done = std::int64_t{lane.committed} - groups_left;
  Warpgroup& warpgroup = warpgroup_of(thread);
  while (std::ranges::min(warpgroup.committed) < done) {
    warpgroup.sleepers.push_back(&thread);
    agents_.sleep(thread, Waiting::for_warpgroup);
  }
  for (; lane.retired < done; ++lane.retired) {
    agents_.witness(thread, *reader(thread, lane.retired).completion);
  }
}

std::int32_t TensorCores::use_register(Thread& thread, std::int32_t tag, bool writes) {
  const Lane& lane = lane_of(thread);
  if (tag > lane.retired) {
    agents_.cluster().fault(thread, kRace, [&] {
      return fmt::format(
          "a register is {} while wgmma owns it: {}. The last wgmma was\nat {},\nand the register "
          "is used",
          writes ? "written" : "read",
          tag > lane.committed ? "it is in no committed group, so no wait covers it"
                               : "no wgmma.wait_group has covered its group",
          describe_thread(agents_.cluster().grid().kernel, thread, lane.last_site));
    });
  }
  return -1 - lane.fences;
}

}  // namespace kw::emulator
