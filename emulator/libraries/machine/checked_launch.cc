#include <fmt/core.h>

#include <cstdio>
#include <cstring>

#include "emulator/check/checker.h"
#include "emulator/execute/grid.h"
#include "emulator/libraries/machine/engine.h"
#include "emulator/libraries/machine/recording.h"
#include "emulator/state/fault.h"
#include "emulator/watch/reruns.h"
#include "runtime/device/unsupported_error.h"

namespace kw::libraries {
namespace {

using emulator::Rerun;
using emulator::Severity;
using emulator::Undefined;
using FirstRun = emulator::Reruns::FirstRun;

/// For the stamps of global memory.
constexpr std::uint64_t kShadowBytes = std::uint64_t{1} << 30;
/// A kernel with atomics or flags is also run in reverse, on its first few small launches.
constexpr int kMostReorderedLaunches = 4;
constexpr std::uint64_t kMostReorderedAccesses = std::uint64_t{1} << 22;

/// A smaller launch is not worth remembering.
constexpr std::uint64_t kAccessesWorthKeeping = 1 << 14;

struct Run {
  std::unique_ptr<Recording> recording;
  emulator::RunSummary summary;
  std::optional<Finding> fault;
  /// The pages that need a focused run.
  emulator::PageSet noted;
  std::string printed;

  /// Its writes must be in place.
  emulator::RunEnd end() const {
    const std::hash<std::string> hash;
    const std::size_t digest = hash(printed) + (fault ? hash(fault->message) : recording->digest());
    return {digest, digest, summary.trace, noted};
  }
};

/// One launch, run as often as its verdict needs. `verify` repeats a whole program; here the
/// program goes on, so each further run starts from the memory that the launch found, and the first
/// run's writes are what stays.
class CheckedLaunch {
 public:
  CheckedLaunch(Engine& engine, const KernelLaunch& launch, const Target& target, Site site)
      : engine_(engine),
        launch_(launch),
        target_(target),
        kernel_(launch.function->module->load(launch.function->symbol, site)),
        arguments_(launch.pointers()) {}

  /// Returns false if an assertion has failed.
  bool run(const Turn& turn) {
    const std::string key = identity();
    if (const LaunchOutcome* known = engine_.repeats.replay(key)) {
      commit(*known, turn);
      return true;
    }
    choose_allocations();
    Run first = make_run();
    if (first.recording->needs_more()) {
      first.recording->swap();
      launch_.function->follows_pointers = true;
      evidence_ = {};
      choose_allocations();
      first = make_run();
    }
    if (first.fault && first.fault->kind == emulator::kTimeout) blame_timeout(first, turn);
    const bool went_wrong = first.fault || !first.recording->strays().empty();
    look_closer(first, went_wrong);
    LaunchOutcome outcome = conclude(first);
    const bool is_kept = !went_wrong && first.summary.accesses >= kAccessesWorthKeeping;
    commit(is_kept ? engine_.repeats.add(key, outcome) : outcome, turn);
    if (!first.fault) return true;
    // What a launch has left undone is no fault of those that come later.
    for (const AllocationPtr& allocation : allocations_) allocation->written = {};
    return first.fault->kind != emulator::kAssertion;
  }

 private:
  std::string identity() const {
    const auto& [grid, block, cluster, shared_bytes, dependence, cooperative] = launch_.shape;
    std::string key = fmt::format("{} {} {} {}", static_cast<const void*>(kernel_.record),
                                  shared_bytes, static_cast<int>(dependence), cooperative);
    for (const Dim3& extent : {grid, block, cluster})
      key += fmt::format(" {} {} {};", extent.x, extent.y, extent.z);
    for (const auto& argument : launch_.arguments)
      key.append(reinterpret_cast<const char*>(argument.data()), argument.size());
    return key;
  }

  /// Most kernels keep to what their arguments point into, and a program may have thousands more.
  void choose_allocations() {
    std::map<std::uint64_t, AllocationPtr> chosen;
    if (launch_.function->follows_pointers) chosen = engine_.memory.all();
    for (const AllocationPtr& variable : kernel_.variables) chosen[variable->address()] = variable;
    for (const auto& argument : launch_.arguments) {
      for (std::size_t at = 0; at + sizeof(void*) <= argument.size(); at += sizeof(void*)) {
        const void* pointer = nullptr;
        std::memcpy(static_cast<void*>(&pointer), &argument[at], sizeof pointer);
        if (const AllocationPtr found = engine_.memory.near(pointer))
          chosen[found->address()] = found;
      }
    }
    allocations_.clear();
    for (const auto& [address, allocation] : chosen) {
      if (allocation->freed == nullptr) allocations_.push_back(allocation);
    }
  }

  /// `rerun` is null for the first run in that order.
  Run make_run(RunOrder order = {}, const Rerun* rerun = nullptr) {
    const bool replaces_memory = rerun != nullptr && rerun->replaces == Undefined::memory;
    Run run{std::make_unique<Recording>(
        engine_.memory, allocations_, *kernel_.record,
        launch_.shape.dependence == Dependence::overlapped, evidence_.log,
        replaces_memory ? std::optional(rerun->garbage) : std::nullopt)};
    // Only a checker shows the recording what the launch does.
    const emulator::PageSet no_pages;
    emulator::Checker checker(evidence_, kShadowBytes,
                              rerun == nullptr          ? nullptr
                              : rerun->focus != nullptr ? rerun->focus
                                                        : &no_pages);
    checker.set_observer(*run.recording);
    emulator::Grid grid{
        .kernel = *kernel_.record,
        .target = target_,
        .shape = launch_.shape,
        .arguments = arguments_.data(),
        .iteration_limit = emulator::default_iteration_limit(engine_.memory.allocated_bytes()),
        .mode = {.checker = &checker, .one_host_thread = true, .order = order},
        .print = [&](std::string_view text) { run.printed += text; }};
    if (rerun != nullptr) rerun->apply(grid.mode);
    for (const AllocationPtr& allocation : allocations_) {
      emulator::Region& region = grid.regions.emplace_back(allocation->region());
      // Constants too, or nothing would show that the launch reads them.
      region.writable = true;
      region.shadow = &checker.shadow_of(region.begin, region.bytes, true);
    }
    try {
      run.summary = run_grid(std::move(grid));
    } catch (const emulator::KernelFault& fault) {
      run.fault = fault.finding();
    }
    run.noted = checker.noted();
    // What nobody has written has no race.
    std::erase_if(run.noted, [&](std::uint64_t page) { return !run.recording->wrote_in(page); });
    return run;
  }

  std::vector<Finding>& findings(Severity severity) { return evidence_.log.of(severity); }

  /// Each runs this launch alone, and takes its writes back. Those of `first` must be taken back.
  class LaunchReruns final : public emulator::Reruns {
   public:
    LaunchReruns(CheckedLaunch& launch, const Run& first, RunOrder order)
        : Reruns(launch.evidence_), launch_(launch), first_(first), order_(order) {}

   private:
    emulator::RunEnd run_again(const Rerun& rerun) override {
      const Run run = launch_.make_run(order_, &rerun);
      emulator::RunEnd end = run.end();
      run.recording->swap();
      return end;
    }

    /// A structure's padding goes along when it is copied, and is still unwritten where it arrives.
    bool excuses(Undefined source) override {
      Recording& recording = *first_.recording;
      const bool is_local = source == Undefined::locals;
      if (!is_local && (source != Undefined::memory || !recording.reads_only_padding() ||
                        matters(Undefined::shared_memory))) {
        return false;
      }
      const auto only_copies = [&](std::uint8_t byte) {
        const Rerun rerun{nullptr, source, byte};
        const Run run = launch_.make_run(order_, &rerun);
        const bool alike = !run.fault && run.printed == first_.printed &&
                           recording.find_copies_of(*run.recording, byte);
        run.recording->swap();
        return alike;
      };
      const bool is_padding = std::ranges::all_of(emulator::other_garbage(source), only_copies) &&
                              !(is_local && recording.stores_padding_alone());
      if (!is_padding) recording.forget_padding();
      return is_padding;
    }

    CheckedLaunch& launch_;
    const Run& first_;
    RunOrder order_;
  };

  /// Takes the run's writes back.
  void settle(const Run& run, RunOrder order, FirstRun state) {
    const emulator::RunEnd end = run.end();
    run.recording->swap();
    LaunchReruns(*this, run, order).settle(end, state);
  }

  void look_closer(const Run& first, bool went_wrong) {
    const bool reorders = !went_wrong && (first.summary.signals || first.summary.shared_signals) &&
                          first.summary.accesses <= kMostReorderedAccesses &&
                          launch_.function->reordered_launches++ < kMostReorderedLaunches;
    if (!reorders && !emulator::Reruns::are_needed(evidence_, first.noted)) return;
    settle(first, {}, went_wrong ? FirstRun::cannot_be_repeated : FirstRun::passed);
    if (reorders && findings(Severity::failure).empty()) {
      const RunOrder reversed{RunOrder::Kind::reversed};
      evidence_.racing_reads = {};
      const Run run = make_run(reversed);
      settle(run, reversed, run.fault ? FirstRun::cannot_be_repeated : FirstRun::passed);
      if (run.fault && !run.recording->needs_more() && run.fault->kind != emulator::kTimeout)
        findings(Severity::failure).push_back(*run.fault);
      for (Finding& finding : findings(Severity::failure))
        finding.message += "\nwith blocks and threads in reverse order";
    }
    first.recording->swap();
  }

  /// A kernel may rightly wait for the host, or for later work on another stream. Neither can come.
  void blame_timeout(const Run& run, const Turn& turn) const {
    bool polls_host = false;
    run.recording->for_used_pages([&](const AllocationPtr& allocation, auto, const auto& page) {
      for (const Recording::Use& use : page.uses)
        polls_host |= use.usage.signals && allocation->kind != MemoryKind::device;
    });
    if (!polls_host && !turn.may_overlap) return;
    throw UnsupportedError(
        run.fault->message +
        "\nif it waits for the host or for another stream, sanitize cannot run it: each launch "
        "ends before the program goes on");
  }

  LaunchOutcome conclude(Run& run) {
    Journal& journal = engine_.journal;
    Memory& memory = engine_.memory;
    const std::vector<Recording::Stray>& strays = run.recording->strays();
    for (const auto& [allocation, address, what, where] : strays) {
      if (allocation) {
        memory.report_stray(*allocation, address, what, where);
      } else {
        journal.fail(hosting::kHostPointer,
                     fmt::format("{} at address {:#x}, which is the host's and is "
                                 "neither pinned nor managed\n{}",
                                 what, address, where));
      }
    }
    const bool fault_is_told =
        run.fault && run.fault->kind == emulator::kOutOfBounds && run.recording->ended_at_stray();
    if (run.fault && !fault_is_told) findings(Severity::failure).push_back(*run.fault);
    if (evidence_.incomplete) {
      findings(Severity::warning)
          .push_back(emulator::partly_checked(fmt::format("'{}'", kernel_.record->name)));
    }
    return {std::move(run.recording), std::move(run.printed), findings(Severity::failure),
            findings(Severity::warning)};
  }

  void commit(const LaunchOutcome& run, const Turn& turn) {
    std::fwrite(run.printed.data(), 1, run.printed.size(), stdout);
    for (const auto& [kind, message] : run.failures)
      engine_.journal.fail(kind, engine_.memory.with_origins(message));
    for (const auto& [kind, message] : run.warnings)
      engine_.journal.warn(kind, engine_.memory.with_origins(message));
    std::map<const char*, const Origin*> origins;
    run.recording->for_used_pages(
        [&](const AllocationPtr& allocation, auto index, const auto& page) {
          if (ByteSet* written = allocation->written_in(index)) {
            written->add(page.changed);
            written->remove(page.padding);
          }
          for (const Recording::Use& use : page.uses) {
            const Origin*& origin = origins[use.source];
            if (origin == nullptr) {
              origin = engine_.memory.intern({fmt::format(
                  "at {} (kernel '{}')", *use.source == '\0' ? "a library's line" : use.source,
                  kernel_.record->name)});
            }
            if (use.usage.writes && allocation->is_constant) {
              engine_.journal.fail(emulator::kOtherFault,
                                   fmt::format("write to a constant: {} is\nwritten {}",
                                               allocation->name, origin->text));
            }
            engine_.conflicts.add(*allocation, index, {origin, use.usage, {}, use.bytes}, turn);
          }
        });
    for (const Recording::Buffer& buffer : run.recording->buffers()) {
      if (!buffer.pages.empty()) engine_.guard.watch(buffer.allocation);
    }
  }

  Engine& engine_;
  const KernelLaunch& launch_;
  const Target& target_;
  const LoadedKernel& kernel_;
  std::vector<void*> arguments_;
  std::vector<AllocationPtr> allocations_;
  emulator::Evidence evidence_;
};

}  // namespace

bool Engine::launch(const KernelLaunch& launch, const Target& target, Site site, const Turn& turn) {
  journal.count_launch();
  if (hosting::Loan* loan = hosting::current_loan()) {
    launch_on_loan(*loan, launch, site);
    return true;
  }
  return CheckedLaunch(*this, launch, target, site).run(turn);
}

}  // namespace kw::libraries
