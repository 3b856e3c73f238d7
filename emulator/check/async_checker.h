#pragma once

#include <array>
#include <memory>
#include <unordered_map>
#include <vector>

#include "emulator/async_hooks.h"
#include "emulator/check/checker.h"

namespace kw::emulator {

/// The end of some asynchronous work: an mbarrier's phase, or a committed group. Only the threads
/// that have waited for it know of it, and those that are ordered after one of them.
struct Completion {
  struct Witness {
    ThreadId thread = 0;
    Time time = 0;
  };

  std::vector<Witness> witnesses;
  /// The last thread that was found to know.
  std::optional<ThreadId> known_to;
  /// Of a phase: the last wait that passed without it, for the phase before.
  PassedWait earlier_wait;
};

/// Who makes an asynchronous access.
struct Agent {
  enum class Kind : std::uint8_t { bulk_copy, bulk_reduction, wgmma, remote_store };

  Kind kind = Kind::bulk_copy;
  /// Work of one queue completes in order.
  const void* queue = nullptr;
  std::shared_ptr<Completion> completion;
};

/// Checks the accesses of bulk copies and `wgmma`, which begin at an instruction and last until a
/// Completion.
///
///     st.shared --> fence.proxy.async --> barrier --> issue ~~~~~~~~~ wait --> barrier -->
///     ld.shared
///     |<------- judged at the issue ------------------>|  |<-- judged at each later access -->|
///
/// What came before must be ordered before the issue, as for an access by the issuing thread, and
/// an ordinary write also needs a proxy fence on the way. What comes later must be ordered after a
/// witness of the completion. For that, each 16 bytes remember their last asynchronous write, and
/// their last asynchronous read from each queue.
class AsyncChecker {
 public:
  explicit AsyncChecker(Checker& checker) : checker_(checker) {}

  /// `thread` has issued the instruction. It is judged as that thread's access too.
  void access(Thread& thread, const Place& place, AccessKind kind, const Agent& agent);
  /// Reports the asynchronous work that any access meets, and returns whether there was some.
  bool meets_work(Thread& thread, const Place& place, AccessMode access);
  void read_tensor_map(Thread& thread, const Place& place);

  void witness(Thread& thread, Completion& completion);
  /// The thread has given registers to a `wgmma` of that group, so what it has read is there by the
  /// group's end.
  void feed(Thread& thread, const std::shared_ptr<Completion>& group);
  /// Whether such a group ends that read before the copy that `thread` is issuing, if it is.
  bool follows_fed_read(const Thread& thread, const Stamp& read);
  /// `map` is the address that an acquiring fence names.
  void fence(Thread& thread, Proxies proxies, std::uint64_t map);
  /// Forgets the shared memory in that range, and all else that only this cluster could meet.
  void end_cluster(std::uint64_t windows, std::uint64_t bytes);

 private:
  static constexpr std::uint64_t kCellBytes = 16;

  struct Record {
    Agent agent;
    ThreadId issuer = 0;
    std::uint32_t site = 0;
    /// A bit for each byte of the cell.
    std::uint16_t bytes = 0;
  };
  struct Cell {
    Record write;
    std::vector<Record> reads;
  };
  using Page = std::array<Cell, ShadowPage::kBytes / kCellBytes>;

  struct ProxyFence {
    Time time = 0;
    /// What its thread was ordered after.
    Past past = 0;
    Proxies proxies = 0;
    std::uint64_t map = 0;
  };

  struct Feed {
    Time time = 0;
    std::shared_ptr<Completion> group;
  };

  Cell* cell_at(std::uint64_t address, bool adds);
  template <class Visit>
  void for_async_cells(const Place& place, bool adds, Visit visit);
  bool precedes(const Thread& thread, ThreadId other, Time time);
  bool knows(const Thread& thread, Completion& completion);
  bool is_fenced(const Thread& thread, const Stamp& write, Proxies proxy, std::uint64_t map = 0);
  void judge_writes(const Thread& thread, const Place& place, AccessKind kind, Agent::Kind agent);
  /// Of the two accesses, the later is the thread's.
  void report(const Thread& thread, const Place& place, std::string_view earlier_verb,
              const Stamp& earlier, std::string_view later_verb, std::string_view why);

  Checker& checker_;
  std::unordered_map<std::uint64_t, std::unique_ptr<Page>> pages_;
  std::uint64_t last_key_ = 0;
  Page* last_page_ = nullptr;
  std::unordered_map<ThreadId, std::vector<ProxyFence>> fences_;
  std::unordered_map<ThreadId, std::vector<Feed>> feeds_;
  /// Set while an asynchronous access is being judged.
  const Agent* agent_ = nullptr;
  /// Whether a flag or an atomic in global memory may order one cluster after another.
  bool has_signals_ = false;
};

}  // namespace kw::emulator
