#include "harness/hardware/health/judge.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace kw::health {
namespace {

constexpr double kShareOfFigure = 0.97;
// Shares of a peak are low enough for every healthy platform that we have figures of: the gfx942's
// copy is at 77%, and a virtual machine's H100 at 66% one way and 44% both ways.
constexpr double kShareOfMemory = 0.70;
constexpr double kShareOfOneWay = 0.50;
constexpr double kShareOfBothWays = 0.35;
constexpr double kShareForPeers = 0.25;

struct Limit {
  double gb_per_s = 0;
  std::string source;
  bool is_from_file = false;
};

std::optional<Limit> share_of(double share, double peak, std::string_view what) {
  if (peak <= 0) return std::nullopt;
  return Limit{share * peak, fmt::format("{:.0f}% of {:.4g}, {}", 100 * share, peak, what)};
}

std::optional<Limit> limit_of(const Node& node, const Gpu& gpu, Check check, const Measurement& m) {
  if (const ModelLimits* model = find_limits(node, gpu, check)) {
    const double figure = model->figures.at(check).gb_per_s;
    return Limit{kShareOfFigure * figure, fmt::format("97% of {:g} in {}", figure, model->file),
                 true};
  }
  if (tests_memory(check)) {
    return share_of(kShareOfMemory, gpu.memory_peak, "its memory's peak: this model has no limits");
  }
  if (check == Check::both_ways) {
    return share_of(kShareOfBothWays, 2 * m.link_peak, "the two-way peak of " + m.link);
  }
  if (check != Check::all_to_all) {
    return share_of(kShareOfOneWay, m.link_peak, "the peak of " + m.link);
  }
  const auto peers = std::ranges::count(node.gpus, gpu.kind(), &Gpu::kind) - 1;
  return share_of(kShareForPeers, m.link_peak / static_cast<double>(peers),
                  fmt::format("the peak of {} over {} peer(s)", m.link, peers));
}

/// A pair is held to the lower of its two GPUs' limits.
std::optional<Limit> limit_of(const Node& node, Check check, const Measurement& m) {
  const Gpu& gpu = node.gpus[m.gpu];
  if (gpu.is_emulated() || (check == Check::all_to_all && !m.peer)) return std::nullopt;
  std::optional<Limit> own = limit_of(node, gpu, check, m);
  if (!m.peer || !own) return own;
  std::optional<Limit> other = limit_of(node, node.gpus[*m.peer], check, m);
  return !other || other->gb_per_s < own->gb_per_s ? other : own;
}

Json details_of(const Gpu& gpu, const Gpu* peer, Check check, const Measurement& m,
                const std::optional<Limit>& limit) {
  Json details{{"id", gpu.id}, {"gpu", gpu.ordinal}, {"model", gpu.model}};
  if (peer != nullptr) details["peer"] = peer->ordinal;
  if (m.gb_per_s > 0) details["gb_per_s"] = m.gb_per_s;
  if (limit) {
    details.update({{"limit_gb_per_s", limit->gb_per_s}, {"limit_source", limit->source}});
  }
  if (m.gb_per_s > 0 && !tests_memory(check)) {
    details["buffer_bytes"] = m.setup.buffer_bytes;
  } else if (m.setup.block != 0) {
    details.update(setup_json(m.setup));
  }
  return details;
}

std::string summary_of(const Gpu& gpu, const Gpu* peer, const Measurement& m,
                       const std::optional<Limit>& limit) {
  std::string summary = peer != nullptr ? gpu.id + " -> " + peer->id : gpu.id;
  if (m.gb_per_s > 0) summary += fmt::format("  {:6.1f} GB/s", m.gb_per_s);
  if (limit) summary += fmt::format("  limit {:6.1f} ({})", limit->gb_per_s, limit->source);
  return summary;
}

bool has_figure(const Node& node, const Gpu& gpu, Check check) {
  return tests_pcie(check) && std::ranges::any_of(node.limits, [&](const ModelLimits& model) {
           return model.matches(gpu) && model.figures.contains(check);
         });
}

bool could_not_run(const Finding& problem) {
  return problem.kind == "unavailable" || problem.kind == kNotApplicable;
}

}  // namespace

const ModelLimits* find_limits(const Node& node, const Gpu& gpu, Check check) {
  const auto found = std::ranges::find_if(node.limits, [&](const ModelLimits& model) {
    return model.matches(gpu) && model.figures.contains(check) &&
           !(model.bare_metal && node.is_virtual && tests_pcie(check));
  });
  return found == node.limits.end() ? nullptr : &*found;
}

StageResult judge(const Node& node, Check check, const Measurement& measurement) {
  const Gpu& gpu = node.gpus[measurement.gpu];
  const Gpu* peer = measurement.peer ? &node.gpus[*measurement.peer] : nullptr;
  const std::optional<Limit> limit = limit_of(node, check, measurement);
  StageResult result =
      begin_result(name_of(check), "health", gpu.is_emulated() ? RanOn::emulator : RanOn::gpu);
  result.details = details_of(gpu, peer, check, measurement, limit);
  result.summary = summary_of(gpu, peer, measurement, limit);
  result.notes = measurement.notes;
  if (limit && !limit->is_from_file && has_figure(node, gpu, check)) {
    result.notes.emplace_back(
        "this is a virtual machine, so the figure for bare metal is not used");
  }

  const auto leave_undecided = [&](const char* kind, const char* message) {
    result.status = Status::skipped;
    result.findings.push_back({kind, message});
  };
  if (const auto& problem = measurement.problem) {
    // Where a file gives a figure for the pair, a link is missing that should be there.
    if (could_not_run(*problem) ||
        (problem->kind == kNoPeerAccess && !(limit && limit->is_from_file))) {
      result.skip(problem->kind, problem->message);
    } else {
      result.fail(problem->kind, problem->message);
    }
  } else if (gpu.is_emulated()) {
    leave_undecided("not_timed", "the data is right, but the emulator keeps no time");
  } else if (measurement.gb_per_s <= 0) {
    leave_undecided("not_timed", "the data is right, but the GPU's events gave no time");
  } else if (!limit) {
    leave_undecided("no_limit",
                    "the data is right, but the system does not tell the peak; save a healthy "
                    "node's figures with --record, and give them to --limits");
  } else if (!(measurement.gb_per_s >= limit->gb_per_s)) {
    result.fail("slow",
                fmt::format("it reaches {:.1f}% of its limit",
                            std::floor(1000 * measurement.gb_per_s / limit->gb_per_s) / 10));
  }
  return result;
}

Status overall_status(std::span<const StageResult> results, bool were_named) {
  if (std::ranges::count(results, Status::fail, &Result::status) > 0) return Status::fail;
  const bool is_decided = std::ranges::all_of(results, [&](const StageResult& result) {
    return result.passed() || (!were_named && result.finding(kNotApplicable) != nullptr);
  });
  return is_decided && !results.empty() ? Status::pass : Status::skipped;
}

void Baseline::add(const Node& node, Check check, const Measurement& measurement) {
  const Gpu& gpu = node.gpus[measurement.gpu];
  if (const auto& problem = measurement.problem) {
    if (problem->kind == kNotApplicable || problem->kind == kNoPeerAccess || flaw_) return;
    flaw_ = fmt::format("{} on {} gave '{}'", name_of(check), gpu.id, problem->kind);
    return;
  }
  if (measurement.gb_per_s <= 0) return;
  auto model = std::ranges::find_if(models_, [&](const auto& known) { return known.matches(gpu); });
  if (model == models_.end()) {
    model = models_.insert(model, {.target = gpu.target,
                                   .sm_count = gpu.sm_count,
                                   .name = gpu.name,
                                   .source = "recorded by kernwright health: the slowest such GPU",
                                   .bare_metal = !node.is_virtual});
  }
  const Figure figure{std::max(std::round(10 * measurement.gb_per_s), 1.0) / 10,
                      tests_memory(check) ? measurement.setup : MemorySetup{}};
  Figure& slowest = model->figures.try_emplace(check, figure).first->second;
  if (figure.gb_per_s < slowest.gb_per_s) slowest = figure;
}

std::optional<std::string> Baseline::flaw() const {
  if (!flaw_ && models_.empty()) return "nothing was timed";
  return flaw_;
}

}  // namespace kw::health
