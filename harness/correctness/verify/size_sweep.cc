// Verification across sizes. Each point of size_points.cc gets the quick families, the cheapest
// first, and one point gets them all: the typical one, or the nearest that the device can afford.
// A failure is then shrunk one size at a time: its first few values and the points below it are
// tried in order, and the gap under the first that fails is bisected.

#include "harness/correctness/verify/size_sweep.h"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <set>
#include <utility>

#include "harness/correctness/verify/size_points.h"
#include "harness/correctness/verify/source_coverage.h"
#include "harness/oracle/inputs/rows.h"
#include "harness/results/report.h"
#include "ir/sizes.h"
#include "ops/expand.h"
#include "runtime/launch/loaded_program.h"

namespace kw {
namespace {

/// In elements of the largest tensor.
struct SweepBudget {
  SweepBudget(const DeviceInfo& device, const VerifySettings& settings) {
    const double scale =
        (device.kind == DeviceKind::emulator ? 1 : 128) * (settings.thorough ? 16 : 1);
    each = scale * (1 << 20);
    all = scale * (1 << 24);
  }

  double each = 0;
  double all = 0;
};

class Sweep {
 public:
  Sweep(const KernelContext& context, std::span<const Size> ranges, const VerifySettings& settings)
      : context_(context),
        graph_(context.sized),
        ranges_(ranges),
        full_(settings),
        quick_(settings),
        points_(size_points(graph_, context.program, ranges, settings.quick)) {
    full_.coverage = quick_.coverage = &coverage_;
    quick_.quick = true;
    quick_.thorough = false;
  }

  StageResult run() {
    DeviceBackend& device = context_.device();
    // What is wrong at any size, such as source that does not compile, is not a finding of one.
    const LoadedProgram loaded(device, context_.program);
    SweepBudget budget(device.info(), full_);
    IntList main = values_of(graph_.sizes);
    if (device.info().kind == DeviceKind::emulator)
      main = within(graph_, main, ranges_, budget.each / 4);
    std::vector<IntList> large;
    if (context_.program.callable) {
      // A JIT such as Triton's compiles for each size, in a time that grows with a row's length.
      const double affordable = (full_.thorough ? 16 : 1) * (1 << 15);
      budget.each = std::min(budget.each, std::max(affordable, elements_at(graph_, main)));
      // More rows cost it nothing, and show a grid that is capped or an index of 16 bits.
      if (!full_.quick) {
        const bool reduces = !find_rows(expand_composites(context_.graph)).empty();
        large = many_row_points(graph_, reduces, main, ranges_, 1 << 20);
      }
      std::erase_if(large,
                    [&](const IntList& at) { return elements_at(graph_, at) <= budget.each; });
      for (const IntList& point : large) {
        std::erase(points_, point);
        points_.push_back(point);
      }
    }

    for (const IntList& point : points_) {
      const double elements = elements_at(graph_, point);
      if (point == main) continue;
      if (elements > std::min(budget.each, budget.all) && std::ranges::count(large, point) == 0) {
        too_large_.push_back(point);
        continue;
      }
      budget.all -= elements;
      StageResult result = verify_at(point, quick_);
      if (result.status == Status::fail) return shrink(point, std::move(result), quick_);
      if (result.passed()) {
        passed_.push_back(point);
      } else {
        gaps_.push_back(fmt::format("{}: {}", text_of(point), result.findings.at(0).message));
      }
    }
    StageResult result = verify_at(main, full_);
    if (result.status == Status::fail) return shrink(main, std::move(result), full_);
    if (result.status == Status::skipped) return result;
    report(main, result);
    judge_narrow_address(coverage_, graph_, ranges_, result);
    return result;
  }

 private:
  std::string text_of(const IntList& point) const { return format_sizes(graph_.sizes, point); }

  StageResult verify_at(const IntList& point, VerifySettings settings) const {
    settings.on_step = [&](const std::string& step) {
      if (full_.on_step) full_.on_step(fmt::format("{}, with {}", step, text_of(point)));
    };
    DeviceBackend& device = context_.device();
    StageResult result = begin_result(graph_.name, "verify", ran_on(device.info()));
    std::optional<BoundKernel> bound;
    try {
      bound = context_.at(point);
      return verify_program(bound->graph, bound->program, device, settings);
    } catch (const SettingsError&) {
      throw;
    } catch (const InputError& error) {
      // A schedule may suit only some sizes, but a foreign kernel has promised them all.
      graph_.implementation || bound ? result.fail("rejected", error.what())
                                     : result.skip("bad_input", error.what());
    } catch (const UnavailableError&) {
      add_current_error(result);
    }
    return result;
  }

  /// Tries `value` for one size, and keeps it if the kernel still fails.
  bool fails_with(std::size_t size, std::int64_t value, IntList& point, StageResult& failure,
                  const VerifySettings& settings) const {
    IntList smaller = point;
    smaller[size] = value;
    StageResult result = verify_at(smaller, settings);
    if (result.status != Status::fail) return false;
    point = std::move(smaller);
    failure = std::move(result);
    return true;
  }

  void shrink_size(std::size_t size, IntList& point, StageResult& failure,
                   const VerifySettings& settings) const {
    const Size& range = ranges_[size];
    std::set<std::int64_t> tries;
    for (std::int64_t i = 0; i < (settings.quick ? 32 : 4); ++i)
      tries.insert(range.lowest + i * range.multiple);
    for (const IntList& other : points_) {
      if (settings.quick) tries.insert(other[size]);
    }
    std::int64_t passes = range.lowest - range.multiple;
    for (const std::int64_t value : tries) {
      if (value >= point[size] || fails_with(size, value, point, failure, settings)) break;
      passes = value;
    }
    while (point[size] - passes > range.multiple) {
      const std::int64_t middle =
          passes + (point[size] - passes) / range.multiple / 2 * range.multiple;
      if (!fails_with(size, middle, point, failure, settings)) passes = middle;
    }
  }

  StageResult shrink(IntList point, StageResult failure, const VerifySettings& settings) const {
    const IntList first = point;
    // After a fault a GPU runs nothing more in this process.
    const auto can_go_on = [&] {
      return failure.ran_on != RanOn::gpu || !failure.finding("fault");
    };
    try {
      for (std::size_t size = 0; size < point.size() && can_go_on(); ++size) {
        shrink_size(size, point, failure, settings);
      }
    } catch (const ExecutionError&) {
      if (can_go_on()) throw;
    }
    failure.notes.push_back(
        fmt::format("with {}, the smallest sizes that were found to fail{}", text_of(point),
                    point == first ? "" : "; the first were " + text_of(first)));
    for (std::size_t i = 0; i < point.size(); ++i)
      failure.details["sizes"][graph_.sizes[i].name] = point[i];
    return failure;
  }

  void report(const IntList& main, StageResult& result) {
    constexpr std::size_t kMostNamed = 3;
    if (gaps_.size() > kMostNamed) {
      gaps_[kMostNamed] = fmt::format("{} more sizes, for such reasons", gaps_.size() - kMostNamed);
      gaps_.resize(kMostNamed + 1);
    }
    if (!too_large_.empty()) {
      gaps_.push_back(fmt::format("{} sizes that are too large to run, from {} to {}{}",
                                  too_large_.size(), text_of(too_large_.front()),
                                  text_of(too_large_.back()),
                                  full_.thorough              ? ""
                                  : context_.program.callable ? "; thorough=True goes further"
                                                              : "; --thorough goes further"));
    }
    for (const std::string& gap : gaps_) {
      result.notes.push_back("not checked: " + gap);
      for (const Json& message : message_list({&gap, 1}))
        result.details["not_checked"].push_back(message);
    }
    result.summary = fmt::format("with {}: {}; and quickly with {} other sizes", text_of(main),
                                 result.summary, passed_.size());
    const auto texts = [&](const std::vector<IntList>& points) {
      std::vector<std::string> list(points.size());
      std::ranges::transform(points, list.begin(), [&](const IntList& at) { return text_of(at); });
      return message_list(list);
    };
    passed_.push_back(main);
    result.details["sizes_checked"] = texts(passed_);
    result.details["sizes_too_large"] = texts(too_large_);
  }

  const KernelContext& context_;
  const Graph& graph_;
  std::span<const Size> ranges_;
  VerifySettings full_;
  VerifySettings quick_;
  std::vector<IntList> points_;
  SourceCoverage coverage_;
  std::vector<IntList> passed_;
  std::vector<IntList> too_large_;
  std::vector<std::string> gaps_;
};

}  // namespace

StageResult verify_sizes(const KernelContext& context, std::span<const Size> ranges,
                         const VerifySettings& settings) {
  return Sweep(context, ranges, settings).run();
}

}  // namespace kw
