#include "emulator/watch/watch.h"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <unordered_set>
#include <utility>

#include "emulator/check/checker.h"
#include "emulator/state/fault.h"
#include "emulator/watch/coverage.h"
#include "emulator/watch/reruns.h"
#include "ir/attribute.h"

namespace kw::emulator {
namespace {

/// What may be spent on runs that only ask again whether a harmless oddity is still harmless.
constexpr std::uint64_t kSpareAccesses = std::uint64_t{1} << 23;
/// The same, for looking for races in other orders. Their results are compared in any case.
constexpr std::uint64_t kSpareReorderedAccesses = std::uint64_t{1} << 21;
/// The fixed cost of a run, in accesses.
constexpr std::uint64_t kAccessesPerRun = 2048;

/// A run that uses an unset local needs the checker, even if one with the same accesses has had it.
std::uint64_t behaviour_of(const RunSummary& summary) {
  return summary.trace + (summary.uses_unset_locals ? 1 : 0);
}

std::string element_name(const CheckedBuffer& buffer, std::int64_t element) {
  if (buffer.shape.empty()) return fmt::format("{}[{}]", buffer.name, element);
  IntList index(buffer.shape.size());
  for (std::size_t axis = index.size(); axis-- > 0; element /= buffer.shape[axis]) {
    index[axis] = element % buffer.shape[axis];
  }
  return buffer.name + format_list(index);
}

/// Decides which runs to make on one set of inputs.
///
/// Which accesses race depends only on who touches what between which barriers. So a run needs the
/// checker only if no checked run has had its trace. A checked run that used all cores and found
/// anything is repeated on one. Reruns settles what it leaves open.
class Watch final : public RunChecker {
 public:
  Watch(std::vector<CheckedBuffer> buffers, std::uint64_t shadow_bytes)
      : buffers_(std::move(buffers)), shadow_bytes_(shadow_bytes) {
    for (const CheckedBuffer& buffer : buffers_) names_.push_back("'" + buffer.name + "'");
  }

  CheckReport check(const Run& run, std::uint8_t poison, RunOrder order) override {
    order_ = order;
    if (order.kind != RunOrder::Kind::forward) return check_reordered(run, poison);
    std::optional<Finding> fault;
    if (!expects_new_trace_ && (!has_oddities_ || spent_ >= kSpareAccesses)) {
      const Outcome quick = make_run(run, poison, {.one_host_thread = has_signals_});
      if (!quick.fault && clean_traces_.contains(behaviour_of(quick.summary)))
        return report_of(quick);
      fault = quick.fault;
    }
    auto [outcome, report] = check_fully(run, poison);
    if (fault && report.failures.empty()) report.failures.push_back(*fault);
    has_signals_ |= outcome.summary.signals;
    if (report.failures.empty() && optimised_shows_more_ && clean_traces_.empty())
      check_optimised(run, poison, report);
    // Where each round has had a trace of its own, a quick run would only come on top.
    const bool is_first = clean_traces_.empty();
    expects_new_trace_ = !report.failures.empty() ||
                         (clean_traces_.insert(behaviour_of(outcome.summary)).second && !is_first);
    return report;
  }

  SourceCoverage coverage() const override { return coverage_.summary(); }

  void launch(Grid grid) {
    optimised_shows_more_ |= grid.kernel.optimised_shows_more != 0;
    if (runs_optimised_ && grid.kernel.optimised != nullptr) {
      return launch({*grid.kernel.optimised, grid.target, grid.shape, grid.arguments, grid.regions,
                     grid.iteration_limit});
    }
    std::erase_if(grid.regions, [&](const Region& allocation) {
      return std::ranges::any_of(buffers_, [&](const CheckedBuffer& buffer) {
        return allocation.contains(address_of(buffer), buffer.bytes);
      });
    });
    // Those with a name are host code's own.
    for (Region& region : grid.regions) {
      if (region.name != nullptr && region.writable && mode_.checker != nullptr)
        region.shadow = &mode_.checker->shadow_of(region.begin, region.bytes, true);
    }
    for (std::size_t index = 0; index < buffers_.size(); ++index) {
      const CheckedBuffer& buffer = buffers_[index];
      if (buffer.address == nullptr) continue;
      const bool is_input = buffer.role == BufferRole::input;
      grid.regions.push_back({.begin = address_of(buffer),
                              .bytes = buffer.bytes,
                              .name = names_[index].c_str(),
                              .writable = !is_input,
                              .element_bytes = static_cast<std::uint32_t>(buffer.element_bytes),
                              .shadow = is_input ? nullptr : shadow_of(buffer)});
    }
    grid.mode = mode_;
    grid.mode.order = order_;
    const KernelRecord& kernel = grid.kernel;
    const std::uint32_t block_width = grid.shape.block.x;
    std::vector<std::uint8_t> probes(kernel.probe_count);
    grid.probes = probes;
    summary_ += run_grid(std::move(grid));
    if (!tries_garbage_) coverage_.add(kernel, block_width, probes);
  }

  void define(std::span<const std::byte> bytes) const {
    for (const CheckedBuffer& buffer : buffers_) {
      const std::uint64_t offset =
          reinterpret_cast<std::uint64_t>(bytes.data()) - address_of(buffer);
      if (offset < buffer.bytes && mode_.checker != nullptr)
        shadow_of(buffer)->define(offset, bytes.size());
    }
  }

  /// Null in a run with no checker.
  Shadow* own_shadow(const Region& region) const {
    if (mode_.checker == nullptr) return nullptr;
    return &mode_.checker->shadow_of(region.begin, region.bytes, /*defined=*/false);
  }

  static inline thread_local Watch* current = nullptr;

 private:
  struct Outcome {
    RunSummary summary;
    std::optional<Finding> fault;
  };

  static std::uint64_t address_of(const CheckedBuffer& buffer) {
    return reinterpret_cast<std::uint64_t>(buffer.address);
  }

  Shadow* shadow_of(const CheckedBuffer& buffer) const {
    if (mode_.checker == nullptr) return nullptr;
    return &mode_.checker->shadow_of(address_of(buffer), buffer.bytes, buffer.starts_defined);
  }

  Outcome make_run(const Run& run, std::uint8_t poison, const RunMode& mode,
                   bool tries_garbage = false) {
    mode_ = mode;
    tries_garbage_ = tries_garbage;
    summary_ = {};
    const std::unique_ptr<Watch, void (*)(Watch*)> scope(current = this,
                                                         [](Watch*) { current = nullptr; });
    try {
      run(poison);
    } catch (const KernelFault& fault) {
      return {summary_, fault.finding()};
    }
    return {summary_};
  }

  static CheckReport report_of(const Outcome& outcome) {
    CheckReport report{.finished = !outcome.fault,
                       .order_matters = outcome.summary.signals || outcome.summary.shared_signals,
                       .accesses = outcome.summary.accesses};
    if (outcome.fault) report.failures.push_back(*outcome.fault);
    return report;
  }

  /// Only the optimiser joins the members of an aligned type into one access, so only its code
  /// shows all the alignment that a kernel needs. And only there do accumulators stay in registers.
  void check_optimised(const Run& run, std::uint8_t poison, CheckReport& report) {
    std::vector<std::pair<void*, std::pmr::string>> results;
    for (const CheckedBuffer& buffer : buffers_) {
      if (buffer.role == BufferRole::input || buffer.address == nullptr) continue;
      results.emplace_back(buffer.address,
                           std::pmr::string(static_cast<const char*>(buffer.address), buffer.bytes,
                                            &huge_page_memory()));
    }
    runs_optimised_ = true;
    std::optional<Finding> fault =
        make_run(run, poison, {.one_host_thread = has_signals_}, /*tries_garbage=*/true).fault;
    runs_optimised_ = false;
    if (fault && (fault->kind == kMisaligned || fault->kind == kRace))
      report.failures.push_back(std::move(*fault));
    for (const auto& [address, bytes] : results)
      bytes.copy(static_cast<char*>(address), bytes.size());
  }

  CheckReport check_reordered(const Run& run, std::uint8_t poison) {
    if (spent_reordered_ >= kSpareReorderedAccesses) {
      return report_of(make_run(run, poison, {.one_host_thread = true}));
    }
    const std::uint64_t before = spent_;
    CheckReport report = check_fully(run, poison).second;
    spent_reordered_ += std::exchange(spent_, before) - before;
    return report;
  }

  /// A run on one host thread, whose cost is counted.
  Outcome make_slow_run(const Run& run, std::uint8_t poison, RunMode mode,
                        bool tries_garbage = false) {
    mode.one_host_thread = true;
    Outcome outcome = make_run(run, poison, mode, tries_garbage);
    spent_ += outcome.summary.accesses + kAccessesPerRun;
    return outcome;
  }

  /// Leaves a checker that has seen the whole run, and findings that no timing can change.
  Outcome make_first_run(const Run& run, std::uint8_t poison, Evidence& evidence,
                         std::optional<Checker>& checker) {
    if (order_.kind == RunOrder::Kind::forward && !needs_one_thread_) {
      Outcome outcome =
          make_run(run, poison, {.checker = &checker.emplace(evidence, shadow_bytes_)});
      needs_one_thread_ = checker->needs_one_thread(outcome.fault.has_value());
      if (!needs_one_thread_) {
        spent_ += outcome.summary.accesses + kAccessesPerRun;
        return outcome;
      }
      evidence = {};
    }
    return make_slow_run(run, poison, {.checker = &checker.emplace(evidence, shadow_bytes_)});
  }

  /// Each runs the whole program.
  class ProgramReruns final : public Reruns {
   public:
    ProgramReruns(Watch& watch, const Run& run, std::uint8_t poison, Evidence& evidence)
        : Reruns(evidence), watch_(watch), run_(run), poison_(poison), evidence_(evidence) {}

    void restore_outputs() {
      if (left_garbage_) run_again({});
    }

   private:
    RunEnd run_again(const Rerun& rerun) override {
      std::optional<Checker> checker;
      RunMode mode;
      if (rerun.focus != nullptr)
        mode.checker = &checker.emplace(evidence_, watch_.shadow_bytes_, rerun.focus);
      rerun.apply(mode);
      left_garbage_ = rerun.replaces.has_value();
      const Outcome outcome = watch_.make_slow_run(
          run_, rerun.replaces == Undefined::memory ? rerun.garbage : poison_, mode, left_garbage_);
      return watch_.end_of(outcome, checker ? checker->noted() : PageSet());
    }

    Watch& watch_;
    const Run& run_;
    std::uint8_t poison_;
    Evidence& evidence_;
    bool left_garbage_ = false;
  };

  std::pair<Outcome, CheckReport> check_fully(const Run& run, std::uint8_t poison) {
    Evidence evidence;
    std::optional<Checker> checker;
    const Outcome outcome = make_first_run(run, poison, evidence, checker);
    CheckReport report = report_of(outcome);
    if (!outcome.fault) find_unwritten(report.failures);
    const PageSet noted = checker->noted();
    checker.reset();
    if (order_.kind == RunOrder::Kind::forward) has_oddities_ = !evidence.log.empty();
    if (Reruns::are_needed(evidence, noted)) {
      using enum Reruns::FirstRun;
      const bool timed_out = outcome.fault && outcome.fault->kind == kTimeout;
      ProgramReruns reruns(*this, run, poison, evidence);
      reruns.settle(end_of(outcome, noted), timed_out                 ? cannot_be_repeated
                                            : report.failures.empty() ? passed
                                                                      : failed);
      reruns.restore_outputs();
    }
    // A race is mostly the cause of whatever else there is.
    std::vector<Finding>& failures = evidence.log.of(Severity::failure);
    const std::vector<Finding> races = take_kind(failures, kRace);
    report.failures.insert(report.failures.begin(), races.begin(), races.end());
    report.failures.insert(report.failures.end(), failures.begin(), failures.end());
    report.warnings = std::move(evidence.log.of(Severity::warning));
    if (evidence.incomplete) report.warnings.push_back(partly_checked("the kernel"));
    return {outcome, std::move(report)};
  }

  void find_unwritten(std::vector<Finding>& failures) const {
    for (const CheckedBuffer& buffer : buffers_) {
      if (buffer.role != BufferRole::output || buffer.bytes == 0) continue;
      const Shadow& shadow = *shadow_of(buffer);
      if (shadow.is_defined(0, buffer.bytes)) continue;
      const std::size_t elements = buffer.bytes / buffer.element_bytes;
      std::size_t count = 0;
      std::size_t first = 0;
      for (std::size_t element = 0; element < elements; ++element) {
        if (shadow.is_defined(element * buffer.element_bytes, buffer.element_bytes)) continue;
        if (count++ == 0) first = element;
      }
      failures.push_back({std::string(kUnwritten),
                          fmt::format("{} was never written ({} of the {} elements of '{}')",
                                      element_name(buffer, first), count, elements, buffer.name)});
    }
  }

  RunEnd end_of(const Outcome& outcome, const PageSet& noted) const {
    const std::hash<std::string_view> hash;
    RunEnd end{.trace = outcome.summary.trace, .noted = noted};
    if (outcome.fault) {
      end.results = end.writes = hash(outcome.fault->message);
      return end;
    }
    for (const CheckedBuffer& buffer : buffers_) {
      if (buffer.role == BufferRole::input) continue;
      const std::size_t own = hash({static_cast<const char*>(buffer.address), buffer.bytes});
      end.writes = end.writes * 31 + own;
      if (buffer.role == BufferRole::output) end.results = end.results * 31 + own;
    }
    return end;
  }

  std::vector<CheckedBuffer> buffers_;
  std::vector<std::string> names_;
  std::uint64_t shadow_bytes_;

  /// Of the run that is being made.
  RunMode mode_;
  RunOrder order_;
  bool tries_garbage_ = false;
  bool runs_optimised_ = false;
  RunSummary summary_;

  Coverage coverage_;
  std::unordered_set<std::uint64_t> clean_traces_;
  bool expects_new_trace_ = true;
  bool optimised_shows_more_ = false;
  /// Whether the results could depend on how host threads take turns.
  bool has_signals_ = false;
  /// Whether a checked run on all cores has had to be repeated, as the next mostly would.
  bool needs_one_thread_ = false;
  /// Whether the last checked run did something that is harmless only for some values.
  bool has_oddities_ = false;
  std::uint64_t spent_ = 0;
  std::uint64_t spent_reordered_ = 0;
};

}  // namespace

std::unique_ptr<RunChecker> make_run_checker(std::vector<CheckedBuffer> buffers,
                                             std::uint64_t shadow_bytes) {
  return std::make_unique<Watch>(std::move(buffers), shadow_bytes);
}

void watch_write(std::span<const std::byte> bytes) {
  if (Watch::current != nullptr) Watch::current->define(bytes);
}

void watch_own_memory(const Region& region, bool is_written) {
  Shadow* shadow = Watch::current == nullptr ? nullptr : Watch::current->own_shadow(region);
  if (shadow != nullptr && is_written) shadow->define(0, region.bytes);
}

void watch_copy(std::span<const std::byte> to, const Region& from, std::uint64_t offset) {
  const Shadow* shadow = Watch::current == nullptr ? nullptr : Watch::current->own_shadow(from);
  if (shadow == nullptr || shadow->is_defined(offset, to.size())) return watch_write(to);
  for (std::size_t byte = 0; byte < to.size(); ++byte) {
    if (shadow->is_defined(offset + byte, 1)) watch_write(to.subspan(byte, 1));
  }
}

void run_watched(Grid grid) {
  if (Watch::current != nullptr) {
    // Each launch is made many times here.
    grid.print = nullptr;
    Watch::current->launch(std::move(grid));
  } else {
    run_grid(std::move(grid));
  }
}

}  // namespace kw::emulator
