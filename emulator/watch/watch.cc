#include "emulator/watch/watch.h"

#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "emulator/check/checker.h"
#include "emulator/state/fault.h"
#include "ir/attribute.h"

namespace kw::emulator {
namespace {

/// Other values for what is undefined. As floats and as integers: large, very negative and zero.
constexpr std::array<std::uint8_t, 3> kOtherGarbage = {0x7a, 0xfa, 0x00};
constexpr std::uint64_t kEveryByte = 0x0101'0101'0101'0101;
/// What may be spent on runs that only ask again whether a harmless oddity is still harmless.
constexpr std::uint64_t kSpareAccesses = std::uint64_t{1} << 23;

bool has_kind(const std::vector<Finding>& findings, std::string_view kind) {
  return std::ranges::count(findings, kind, &Finding::kind) != 0;
}

std::string element_name(const CheckedBuffer& buffer, std::int64_t element) {
  if (buffer.shape.empty()) return fmt::format("{}[{}]", buffer.name, element);
  IntList index(buffer.shape.size());
  for (std::size_t axis = index.size(); axis-- > 0; element /= buffer.shape[axis]) {
    index[axis] = element % buffer.shape[axis];
  }
  return buffer.name + format_list(index);
}

/// Which accesses race depends only on who touches what between which barriers. So a run needs the
/// checker only if its trace differs from that of the last checked run, and can otherwise use all
/// cores.
class Watch final : public RunChecker {
 public:
  Watch(std::vector<CheckedBuffer> buffers, std::uint64_t shadow_bytes)
      : buffers_(std::move(buffers)), shadow_bytes_(shadow_bytes) {
    for (const CheckedBuffer& buffer : buffers_) names_.push_back("'" + buffer.name + "'");
  }

  CheckReport check(const Run& run, std::uint8_t poison) override {
    std::optional<Finding> fault;
    if (clean_trace_ && !trace_varies_ && (!has_oddities_ || spent_ >= kSpareAccesses)) {
      const Outcome quick = make_run(run, poison, {.one_host_thread = order_matters_});
      if (!quick.fault && quick.activity.trace == *clean_trace_) return {};
      fault = quick.fault;
    }
    CheckReport report = check_fully(run, poison);
    if (fault && report.failures.empty()) report.failures.push_back(*fault);
    return report;
  }

  void launch(Grid grid) {
    std::erase_if(grid.regions, [&](const Region& allocation) {
      return std::ranges::any_of(buffers_, [&](const CheckedBuffer& buffer) {
        return allocation.contains(address_of(buffer), buffer.bytes);
      });
    });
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
    activity_ += run_grid(std::move(grid));
  }

  static inline thread_local Watch* current = nullptr;

 private:
  struct Outcome {
    Activity activity;
    std::optional<Finding> fault;
  };

  static std::uint64_t address_of(const CheckedBuffer& buffer) {
    return reinterpret_cast<std::uint64_t>(buffer.address);
  }

  Shadow* shadow_of(const CheckedBuffer& buffer) const {
    if (mode_.checker == nullptr) return nullptr;
    return &mode_.checker->shadow_of(address_of(buffer), buffer.bytes, buffer.starts_defined);
  }

  Outcome make_run(const Run& run, std::uint8_t poison, const RunMode& mode) {
    mode_ = mode;
    activity_ = {};
    const std::unique_ptr<Watch, void (*)(Watch*)> scope(current = this,
                                                         [](Watch*) { current = nullptr; });
    try {
      run(poison);
    } catch (const KernelFault& fault) {
      return {activity_, fault.finding()};
    }
    return {activity_};
  }

  CheckReport check_fully(const Run& run, std::uint8_t poison) {
    Checker checker(shadow_bytes_);
    const Outcome outcome = make_run(run, poison, {.checker = &checker, .one_host_thread = true});
    spent_ += outcome.activity.accesses;
    FindingLog& log = checker.log();
    CheckReport report{log.of(Severity::failure), log.of(Severity::warning), !outcome.fault};
    std::vector<Finding>& doubts = log.of(Severity::doubt);
    has_oddities_ = !doubts.empty() || !report.warnings.empty();
    // A read that races may come before the write that it was meant to follow.
    if (has_kind(report.failures, kRace)) doubts.clear();

    if (outcome.fault) {
      report.failures.push_back(*outcome.fault);
    } else {
      find_unwritten(report.failures);
    }
    if (has_kind(report.failures, kTimeout)) {
      report.warnings.insert(report.warnings.end(), doubts.begin(), doubts.end());
    } else if (!doubts.empty()) {
      resolve_doubts(run, poison, outcome, doubts, report);
    }
    if (checker.has_forgotten()) {
      report.warnings.push_back(
          {std::string(kPartlyChecked),
           "the kernel writes so much memory that a race between blocks that start far apart may "
           "be missed; check a smaller size too"});
    }
    trace_varies_ |= clean_trace_ && *clean_trace_ != outcome.activity.trace;
    order_matters_ |= outcome.activity.signals;
    clean_trace_ = report.failures.empty() ? std::optional(outcome.activity.trace) : std::nullopt;
    return report;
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

  /// Of how a run ended: its fault, or its outputs.
  std::size_t digest(const Outcome& outcome) const {
    const std::hash<std::string_view> hash;
    if (outcome.fault) return hash(outcome.fault->message);
    std::size_t digest = 0;
    for (const CheckedBuffer& buffer : buffers_) {
      if (buffer.role != BufferRole::output) continue;
      digest = digest * 31 + hash({static_cast<const char*>(buffer.address), buffer.bytes});
    }
    return digest;
  }

  /// Correct kernels often load or shuffle more than they use. So the run is made again with other
  /// garbage, and only garbage that changes its end is a failure.
  void resolve_doubts(const Run& run, std::uint8_t poison, const Outcome& first,
                      const std::vector<Finding>& doubts, CheckReport& report) {
    const std::size_t expected = digest(first);
    const auto ends_alike = [&](std::uint8_t run_poison, const RunMode& mode) {
      const Outcome outcome = make_run(run, run_poison, mode);
      spent_ += outcome.activity.accesses;
      return digest(outcome) == expected;
    };
    const auto matters = [&](std::string_view kind) {
      return has_kind(doubts, kind) && !std::ranges::all_of(kOtherGarbage, [&](std::uint8_t byte) {
               RunMode mode{.one_host_thread = true};
               const bool in_memory = kind == kUninitializedRead;
               (in_memory ? mode.shared_garbage : mode.lane_garbage) = byte * kEveryByte;
               return ends_alike(in_memory ? byte : poison, mode);
             });
    };
    const bool memory_matters = matters(kUninitializedRead);
    const bool lanes_matter = matters(kInvalidShuffle);
    // This puts the outputs back, and shows that nothing but the garbage made the difference.
    const bool repeats = ends_alike(poison, {.one_host_thread = true});
    for (Finding doubt : doubts) {
      const bool in_memory = doubt.kind == kUninitializedRead;
      if (repeats && (in_memory ? memory_matters : lanes_matter)) {
        doubt.message += ";\nthe result depends on such a value";
        report.failures.push_back(std::move(doubt));
      } else if (in_memory && repeats) {
        doubt.message += ";\nthe value did not reach an output";
        report.warnings.push_back(std::move(doubt));
      }
    }
  }

  std::vector<CheckedBuffer> buffers_;
  std::vector<std::string> names_;
  std::uint64_t shadow_bytes_;

  /// Of the run that is being made.
  RunMode mode_;
  Activity activity_;

  std::optional<std::uint64_t> clean_trace_;
  bool trace_varies_ = false;
  /// Whether the results could depend on how host threads take turns.
  bool order_matters_ = false;
  /// Whether the last checked run did something that is harmless only for some values.
  bool has_oddities_ = false;
  std::uint64_t spent_ = 0;
};

}  // namespace

std::unique_ptr<RunChecker> make_run_checker(std::vector<CheckedBuffer> buffers,
                                             std::uint64_t shadow_bytes) {
  return std::make_unique<Watch>(std::move(buffers), shadow_bytes);
}

void run_watched(Grid grid) {
  if (Watch::current != nullptr) {
    Watch::current->launch(std::move(grid));
  } else {
    run_grid(std::move(grid));
  }
}

}  // namespace kw::emulator
