#include "harness/correctness/golden/golden_stage.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "harness/correctness/golden/change.h"
#include "harness/correctness/golden/diff.h"
#include "harness/correctness/golden/folder.h"
#include "harness/correctness/golden/report.h"
#include "harness/correctness/golden/resources.h"
#include "harness/correctness/verify/verify_stage.h"
#include "harness/database/lookup.h"
#include "harness/kernels/make_program.h"
#include "harness/kernels/source_files.h"
#include "harness/worker/shared_session.h"
#include "support/digest.h"
#include "support/suggest.h"
#include "support/text.h"

namespace kw::golden {
namespace {

std::string kernel_of(const std::string& name) { return name.substr(0, name.find('@')); }

bool is_chosen(const std::string& name, const GoldenOptions& options) {
  return options.filter.empty() || std::ranges::any_of(options.filter, [&](const auto& glob) {
           return matches_glob(glob, kernel_of(name));
         });
}

StageResult begin(const std::string& kernel, const Folder& folder) {
  StageResult result = begin_result(kernel, "golden", RanOn::none);
  result.details = {{"target", folder.name()}, {"golden", folder.path_of(kernel)}};
  return result;
}

/// Of the golden's own file, and of each helper that both sides have under one name.
std::string diff_text(const std::string& path, const Golden& before, const Golden& after) {
  std::string diff = unified_diff(path, before.text, path + " (now)", after.text);
  const std::string folder = path.substr(0, path.rfind('/') + 1);
  const auto name_of = [](const std::string& helper) { return helper.substr(0, helper.find('.')); };
  for (const auto& [new_path, new_text] : after.helpers) {
    auto old = before.helpers.find(new_path);
    for (auto other = before.helpers.begin();
         old == before.helpers.end() && other != before.helpers.end(); ++other) {
      const bool replaced = !after.helpers.contains(other->first);
      if (replaced && name_of(other->first) == name_of(new_path)) old = other;
    }
    if (old == before.helpers.end()) continue;
    diff += unified_diff(folder + old->first, old->second, folder + new_path + " (now)", new_text);
  }
  return diff;
}

ChangeKind report_change(const Golden& stored, const Golden& current, StageResult& result) {
  const Change change = classify(stored, current);
  const auto add = [&](ChangeKind kind) {
    std::string lines;
    for (const std::string& line : change.evidence.at(kind)) lines += line + '\n';
    lines.pop_back();
    result.fail(std::string(to_string(kind)), std::move(lines));
  };
  add(change.kind);
  for (const auto& [kind, lines] : change.evidence) {
    if (kind != change.kind) add(kind);
  }
  std::string diff = diff_text(result.detail<std::string>("golden"), stored, current);
  result.details["change"] = to_string(change.kind);
  result.details["group"] = short_digest({to_string(change.kind), change.signature});
  result.details["diff"] = std::move(diff);
  return change.kind;
}

/// Whether the golden may be written. Says in `result` why not, or what is known of the source.
bool verify_for_update(const TunedKernel& kernel, const GoldenOptions& options,
                       StageResult& result) {
  std::int64_t elements = 0;
  for (const Node& node : kernel.graph.nodes) {
    elements = std::max(elements, element_count(node.type.shape));
  }
  if (elements > options.verify_limit) {
    result.summary =
        fmt::format("not verified: {} elements are too many for the emulator", elements);
    result.details["verified"] = false;
    return true;
  }
  const VerifyRequest job{request_for(kernel.graph, {kernel.options.math, kernel.options.schedule}),
                          {.seed = options.seed, .one_variant = true}};
  const StageResult checked =
      run_in_shared_session({"emulator", kernel.options.target.name}, job, options.timeout_seconds);
  result.ran_on = checked.ran_on;
  result.details["verified"] = checked.passed();
  if (checked.status == Status::fail || checked.finding("bad_input") != nullptr) {
    result.fail("refused", "its source fails verify, so the golden is not written");
    for (const Finding& finding : checked.findings) result.findings.push_back(finding);
    result.notes.insert(result.notes.end(), checked.notes.begin(), checked.notes.end());
    return false;
  }
  result.summary = "verified on the emulator";
  if (!checked.passed()) {
    result.summary = fmt::format("not verified: {}", first_line(checked.findings.at(0).message));
  }
  return true;
}

StageResult check_one(const Subject& subject, const Target& target, const Folder& folder,
                      const GoldenOptions& options) {
  const std::string name = subject.name();
  StageResult result = begin(name, folder);
  const KernelOptions& codegen = options.codegen;
  const TunedKernel kernel =
      look_up(codegen.database, under(*subject.graph, codegen),
              {target, codegen.math, joined_lists(codegen.schedule, subject.schedule)});
  if (!kernel.state.empty()) result.details["tuning"] = kernel.state;
  if (kernel.state == "stale") result.notes.push_back(kernel.note);
  const Golden current = make_golden(make_program(kernel.graph, kernel.options));

  std::optional<Golden> stored;
  Finding absence{"missing", "it has no golden"};
  try {
    stored = folder.read(name);
  } catch (const DamagedGolden& damage) {
    absence = {"damaged", damage.what()};
  }
  if (stored == current) return result;

  if (options.update) {
    if (!verify_for_update(kernel, options, result)) return result;
    folder.write(name, current);
    result.details["action"] = "written";
    if (stored) {
      result.details["change"] = std::string(to_string(classify(*stored, current).kind));
    }
  } else if (!stored) {
    result.fail(absence.kind, absence.message);
  } else if (report_change(*stored, current, result) != ChangeKind::names && options.resources) {
    compare_resources(*stored, kernel.graph, kernel.options, options.timeout_seconds, result);
  }
  return result;
}

/// One kernel's mistake does not keep the others from being checked.
template <class Action>
StageResult or_bad_input(const std::string& kernel, const Folder& folder, Action action) {
  try {
    return action();
  } catch (const InputError& error) {
    StageResult result = begin(kernel, folder);
    result.skip("bad_input", error.what());
    return result;
  }
}

StageResult handle_orphan(const std::string& name, const Folder& folder, bool remove) {
  StageResult result = begin(name, folder);
  if (remove) {
    folder.remove(name);
    result.details["action"] = "removed";
  } else {
    result.fail("orphaned", "no kernel has this name");
  }
  return result;
}

std::vector<Target> distinct_targets(const GoldenOptions& options) {
  if (options.targets.empty()) throw InputError("goldens need a target");
  std::vector<Target> targets;
  for (const std::string& name : options.targets) {
    const Target& target = find_target(name);
    if (std::ranges::count(targets, target) == 0) targets.push_back(target);
  }
  return targets;
}

void check_filter(std::set<std::string> names, const GoldenOptions& options) {
  for (const Target& target : distinct_targets(options)) {
    for (const std::string& name : Folder(options.folder, target).kernels()) names.insert(name);
  }
  if (names.empty()) throw InputError("there is no kernel and no golden");
  for (const std::string& glob : options.filter) {
    if (std::ranges::any_of(names,
                            [&](const auto& name) { return matches_glob(glob, kernel_of(name)); }))
      continue;
    const std::vector<std::string_view> known(names.begin(), names.end());
    throw InputError(
        fmt::format("no kernel and no golden matches '{}'{}", glob, did_you_mean(glob, known)));
  }
}

void claim_goldens(std::span<const Subject> kernels, const GoldenOptions& options) {
  // A merge conflict may come before the signature.
  constexpr FileKind kGoldenFile{"a golden of Kernwright's",
                                 [](const std::string&, std::string_view head) {
                                   return head.find(kSignature) != head.npos ||
                                          head.starts_with("<<<<<<< ");
                                 },
                                 true};
  FileClaims claims;
  for (const Target& target : distinct_targets(options)) {
    const Folder folder(options.folder, target);
    for (const Subject& kernel : kernels) {
      if (is_chosen(kernel.name(), options))
        claims.write({folder.path_of(kernel.name()), kGoldenFile});
    }
  }
  for (const Subject& kernel : kernels) claim_sources(*kernel.graph, claims);
}

}  // namespace

std::vector<StageResult> golden_stage(std::span<const Subject> kernels,
                                      const GoldenOptions& options,
                                      const std::function<void(const StageResult&)>& on_written) {
  if (options.folder.empty()) throw InputError("goldens need a folder");
  std::set<std::string> names;
  for (const Subject& kernel : kernels) {
    if (names.insert(kernel.name()).second) continue;
    throw InputError(
        fmt::format("two kernels are named '{}', and would share a golden; use a folder for each",
                    kernel.graph->name));
  }
  check_filter(names, options);
  if (options.update) claim_goldens(kernels, options);

  std::vector<StageResult> results;
  for (const Target& target : distinct_targets(options)) {
    const Folder folder(options.folder, target);
    for (const Subject& kernel : kernels) {
      if (!is_chosen(kernel.name(), options)) continue;
      results.push_back(or_bad_input(kernel.name(), folder,
                                     [&] { return check_one(kernel, target, folder, options); }));
      const bool written = results.back().details.contains("action");
      if (written && on_written) on_written(results.back());
    }
    for (const std::string& name : folder.kernels()) {
      if (names.contains(name) || !is_chosen(name, options)) continue;
      results.push_back(or_bad_input(
          name, folder, [&] { return handle_orphan(name, folder, options.remove_orphans); }));
    }
    if (options.update || options.remove_orphans) folder.remove_unused_helpers();
  }
  sort_by_gravity(results);
  return results;
}

}  // namespace kw::golden
