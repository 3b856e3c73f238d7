#pragma once

#include <deque>
#include <map>
#include <memory>
#include <vector>

#include "emulator/async_hooks.h"
#include "emulator/check/async_checker.h"
#include "emulator/tensor/product.h"

// The asynchronous side of a running cluster. Each part has the hooks of one family of
// instructions, which are called on the fiber of the thread that runs the instruction.
namespace kw::emulator {

class Agents;

/// A bulk copy that has been issued. Its bytes move when it lands, as late as is legal.
struct Transfer {
  struct Piece {
    std::byte* to;
    const std::byte* from;
    std::uint32_t bytes;
    /// After those, for what lies outside a tensor.
    std::uint32_t filled = 0;
  };

  const Thread* issuer = nullptr;
  std::uint32_t site = 0;
  BulkForm form;
  std::vector<Piece> pieces = {};
  std::uint64_t fill = 0;
  bool rounds_to_tf32 = false;
  /// The source of `st.async`.
  std::unique_ptr<std::array<std::byte, 16>> value = {};

  std::int64_t bytes() const;
  void land() const;
};

/// A phase completes when its arrivals and its bytes are all there. Copies land only once a thread
/// has asked twice for that phase, so whatever does not wait for them finds garbage.
class Mbarriers {
 public:
  struct Barrier {
    /// The first `count` of a thread's `cp.async`, which arrive when they are done.
    struct CopyArrival {
      Thread* thread;
      std::uint64_t count;
    };
    /// An operation from another block, which this one must outlast.
    struct Visit {
      const Thread* thread = nullptr;
      std::uint32_t site = 0;
      std::uint32_t cluster_arrivals = 0;
      std::uint64_t phase = 0;
    };

    std::uint64_t address = 0;
    std::uint64_t phase = 0;
    /// The phases that some thread has seen complete.
    std::uint64_t phases_seen = 0;
    std::int64_t expected = 0;
    std::int64_t pending = 0;
    std::int64_t pending_bytes = 0;
    std::vector<Transfer> transfers = {};
    std::int64_t transfer_bytes = 0;
    std::vector<CopyArrival> copy_arrivals = {};
    bool is_awaited = false;
    Visit visit = {};
    /// Of this phase, and of the one before it.
    std::shared_ptr<Completion> completion = std::make_shared<Completion>();
    std::shared_ptr<Completion> completed = {};
    Past gathered = 0;
    Past released = 0;
  };

  explicit Mbarriers(Agents& agents) : agents_(agents) {}

  void init(Thread& thread, std::uint64_t address, std::uint32_t count);
  void invalidate(Thread& thread, std::uint64_t address);
  void expect(Thread& thread, std::uint64_t address, std::int32_t bytes);
  /// Returns the barrier's state before it.
  std::uint64_t arrive(Thread& thread, std::uint64_t address, std::uint32_t count,
                       std::uint32_t flags);
  void arrive_after_copies(Thread& thread, std::uint64_t address, bool adds_one);
  /// Whether the phase of that parity has completed. A thread that keeps failing sleeps.
  bool test(Thread& thread, std::uint64_t address, std::uint32_t parity);

  /// Faults unless there is one.
  Barrier& find(Thread& thread, std::uint64_t address);
  /// Moves from `transfer`.
  void track(Thread& thread, Barrier& barrier, Transfer& transfer);
  void leave(const Block& block);
  /// When no thread can run: lets the waits give up, unless they have done so too often in vain.
  bool time_out();
  /// What a sleeping thread waits for.
  std::string describe_wait(const Thread& thread) const;

 private:
  struct Wait {
    std::uint64_t address = 0;
    std::uint32_t failures = 0;
  };

  void access(Thread& thread, std::uint64_t address, AccessKind kind, Traits traits = 0);
  void gather(Barrier& barrier, Past past);
  void advance(Thread& thread, Barrier& barrier);
  void wake(const Block* block);
  std::string name(const Barrier& barrier) const;

  Agents& agents_;
  std::map<std::uint64_t, Barrier> barriers_;
  std::unordered_map<const Thread*, Wait> waits_;
  std::vector<Thread*> sleepers_;
  int timeouts_ = 0;
};

/// `cp.async.bulk` and its kin.
class BulkCopies {
 public:
  struct Request {
    BulkForm form;
    /// With a tensor map, that stands for the global side, and `corner` for the size.
    std::uint64_t to;
    std::uint64_t from;
    std::uint32_t bytes;
    const std::int32_t* corner;
    std::uint64_t barrier;
    /// A bit for each rank, in a multicast.
    std::uint32_t blocks;
  };

  explicit BulkCopies(Agents& agents) : agents_(agents) {}

  void start(Thread& thread, const Request& request);
  void commit(Thread& thread);
  void wait(Thread& thread, std::uint32_t groups_left, bool only_reads);
  void leave(const Block& block);

 private:
  struct Group {
    std::vector<Transfer> transfers;
    std::shared_ptr<Completion> read = std::make_shared<Completion>();
    std::shared_ptr<Completion> written = std::make_shared<Completion>();
  };
  /// A thread's copies to global memory. The last group is not committed yet.
  struct Queue {
    std::deque<Group> groups = std::deque<Group>(1);
    std::size_t groups_read = 0;
  };

  bool repeats_warps_store(const Thread& thread, const Request& request);
  void start_one(Thread& thread, const Request& request);
  void cut_range(Thread& thread, const Request& request);
  void cut_box(Thread& thread, const Request& request);
  TensorMap read_map(Thread& thread, std::uint64_t address, BulkForm form);

  Agents& agents_;
  std::unordered_map<const Thread*, Queue> queues_;
  /// For each warp and site, the stores that some of its lanes have made, and those lanes.
  std::map<std::vector<std::uint64_t>, LaneMask> stores_;
  /// What is being issued. A fault drops the fiber's stack, so nothing there may own memory.
  Transfer next_;
  Agent reader_;
  Agent writer_;
};

/// `mma`, `wmma` and `wgmma`. A product is computed when it is issued. The tags of its registers
/// and the AsyncChecker find what touches its operands before it is waited for.
class TensorCores {
 public:
  struct Operands {
    MmaForm form;
    std::uint32_t* words = nullptr;
    /// The rest is for `wgmma`.
    std::uint64_t a_descriptor = 0;
    std::uint64_t b_descriptor = 0;
    bool accumulates = true;
  };

  explicit TensorCores(Agents& agents);

  /// Each lane offers its operands, the warp meets, and the first lane to go on multiplies for all.
  void offer(Thread& thread, const Operands& operands) { lane_of(thread).operands = operands; }
  void multiply(Thread& thread);
  /// A register's tag is zero, or the number of a group from 1 on, or the negated count of fences
  /// when it was written, less 1. This offers a `wgmma`: it takes the least of its registers', and
  /// returns their new one.
  std::int32_t issue(Thread& thread, const Operands& operands, std::int32_t least_tag);
  void fence(Thread& thread);
  void commit(Thread& thread);
  void wait(Thread& thread, std::uint32_t groups_left);
  /// Faults if a `wgmma` owns the register. Returns the tag of one that is written now.
  std::int32_t use_register(Thread& thread, std::int32_t tag, bool writes);

 private:
  static constexpr std::size_t kWarpgroupWarps = 4;

  struct Lane {
    /// Set while it waits for its warp.
    std::optional<Operands> operands;
    std::int32_t fences = 0;
    /// Whether it has fenced since it last waited.
    bool is_fenced = false;
    std::int32_t committed = 0;
    std::int32_t retired = 0;
    std::uint32_t last_site = 0;
  };
  struct Warpgroup {
    std::array<std::int32_t, kWarpgroupWarps> committed = {};
    /// Of each group, in a checked run.
    std::vector<Agent> readers;
    std::vector<Thread*> sleepers;
  };

  Lane& lane_of(const Thread& thread);
  Warpgroup& warpgroup_of(const Thread& thread);
  const Agent& reader(const Thread& thread, std::int32_t group);
  void load_shared(Thread& thread, const Operands& operands, bool of_a);

  Agents& agents_;
  std::vector<Lane> lanes_;
  std::map<const Thread*, Warpgroup> warpgroups_;
  TileProduct product_;
};

/// Made when a cluster first needs it, and dropped when that ends.
class Agents {
 public:
  explicit Agents(Cluster& cluster);

  Mbarriers& mbarriers() { return mbarriers_; }
  BulkCopies& bulk_copies() { return bulk_copies_; }
  TensorCores& tensor_cores() { return tensor_cores_; }
  void proxy_fence(Thread& thread, Proxies proxies, std::uint64_t map);
  /// The block's last thread is exiting.
  void leave(const Block& block);

  Cluster& cluster() const { return cluster_; }
  /// Null in a run without one. From the first call on, it sees every access.
  AsyncChecker* checker() const;
  void read_tensor_map(Thread& thread, std::uint64_t address);
  void witness(Thread& thread, Completion& completion) const;
  /// The block that has that address in its shared memory.
  const Block& owner(std::uint64_t address) const;
  void sleep(Thread& thread, Waiting reason);
  void wake(Thread& thread);

 private:
  Cluster& cluster_;
  std::uint64_t windows_;
  Mbarriers mbarriers_{*this};
  BulkCopies bulk_copies_{*this};
  TensorCores tensor_cores_{*this};
};

}  // namespace kw::emulator
