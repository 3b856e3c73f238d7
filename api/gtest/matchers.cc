#include <algorithm>
#include <filesystem>
#include <iostream>
#include <map>
#include <mutex>
#include <sstream>

#include "flags.h"
#include "kernwright/gtest.h"
#include "stages.h"

namespace kw::gtest {
namespace {

std::string number(double value) {
  std::ostringstream text;
  text << value;
  return text.str();
}

void add_failure(Result& result, std::string kind, std::string message) {
  result.status = Status::fail;
  result.findings.push_back({std::move(kind), std::move(message)});
}

VerifyOptions verify_options(const Subject& subject, const Place& place, const VerifyDepth& depth) {
  return {.device = place.device,
          .target = place.target,
          .codegen = subject.codegen,
          .seed = current_flags().seed,
          .quick = depth.quick,
          .thorough = depth.thorough,
          .without = depth.without};
}

Result run_verify(const Subject& subject, const Kernel& kernel, const VerifyDepth& depth) {
  return on_device(subject, [&](const Place& place) {
    return verify(kernel, verify_options(subject, place, depth));
  });
}

Verdict verify_verdict(const Subject& subject, const Kernel& kernel, const VerifyDepth& depth) {
  const std::string command = std::string("verify") + (depth.quick ? " --quick" : "") +
                              (depth.thorough ? " --thorough" : "") +
                              shell_flag("without", depth.without);
  return verdict_of(run_verify(subject, kernel, depth), subject, kernel, command);
}

Verdict comments_verdict(const Subject& subject, const FileEntry& entry) {
  if (subject.path.empty())
    throw InputError("CHECK lines work only in a subject from one .kw file");
  const Result result =
      check_entry(subject.path, entry.name, subject.params, target_options(subject));
  if (entry.kernel) return verdict_of(result, subject, *entry.kernel, "check");
  return {result.status, result.passed() ? "" : to_string(result)};
}

Check limits(std::int64_t Resources::* resource, std::int64_t most, const std::string& unit) {
  const std::string limit = "at most " + std::to_string(most) + " " + unit;
  return for_each_kernel("uses " + limit, [=](const Subject& subject, const Kernel& kernel) {
    CompileResult result = compile_kernel(kernel, target_options(subject));
    for (const Resources& function : result.functions) {
      if (function.*resource <= most) continue;
      add_failure(
          result, "resources",
          function.function + " uses " + std::to_string(function.*resource) + ", not " + limit);
    }
    return verdict_of(result, subject, kernel, "compile");
  });
}

Check reaches(double BenchResult::* figure, double least, const std::string& what) {
  const std::string goal = number(least) + " " + what;
  return for_each_kernel("reaches " + goal, [=](const Subject& subject, const Kernel& kernel) {
    const Result judged = on_device(subject, [&](const Place& place) -> Result {
      BenchResult result = bench_kernel(kernel, {.device = place.device,
                                                 .target = place.target,
                                                 .codegen = subject.codegen,
                                                 .seed = current_flags().seed});
      if (result.passed() && !(result.*figure >= least)) {
        add_failure(result, "slow", "it reaches " + number(result.*figure) + ", not " + goal);
      }
      return static_cast<Result&&>(result);
    });
    return verdict_of(judged, subject, kernel, "bench");
  });
}

/// Otherwise an update would pass, each test replacing the last one's golden, and no later run.
void claim_goldens(const std::vector<Kernel>& kernels, const GoldenOptions& options) {
  static std::mutex mutex;
  static std::map<std::filesystem::path, std::string> sources;
  const std::lock_guard lock(mutex);
  for (const std::string& target : options.targets) {
    for (const Kernel& kernel : kernels) {
      const auto path = std::filesystem::absolute(options.folder) / target / kernel.name();
      const std::string source = emit_stage(kernel, "source", {target, options.codegen});
      if (sources.emplace(path.lexically_normal(), source).first->second == source) continue;
      throw InputError("two different kernels named '" + kernel.name() +
                       "' have their golden in '" + options.folder +
                       "'; give one another name or another folder");
    }
  }
}

Check matches_goldens(std::string folder, std::vector<std::string> targets, bool whole_folder) {
  std::string description = "matches the goldens in '" + folder + "'";
  return {std::move(description),
          [folder = std::move(folder), targets = std::move(targets),
           whole_folder](const Subject& subject) -> Verdict {
            const Flags flags = current_flags();
            GoldenOptions options{.folder = folder,
                                  .targets = targets,
                                  .codegen = subject.codegen,
                                  .update = flags.update_goldens,
                                  .remove_orphans = whole_folder && flags.remove_orphans,
                                  .seed = flags.seed};
            if (targets.empty()) options.targets = {target_options(subject).target};
            if (!whole_folder) {
              for (const FileEntry& entry : subject.entries) options.filter.push_back(entry.name);
            }
            if (options.update) claim_goldens(kernels_of(subject), options);
            const GoldenResults checked = check_goldens(kernels_of(subject), options);
            if (!std::ranges::all_of(checked.results, &Result::passed)) {
              return {Status::fail, checked.report + "--kw_update_goldens writes goldens, and " +
                                        "--kw_remove_orphans deletes orphans.\n"};
            }
            if (options.update || options.remove_orphans) std::cout << checked.report;
            return {};
          }};
}

}  // namespace

Check Verifies(const VerifyDepth& depth) {
  return for_each_kernel("verifies", [depth](const Subject& subject, const Kernel& kernel) {
    return verify_verdict(subject, kernel, depth);
  });
}

Check Verifies(const Callable& launch, const VerifyDepth& depth, const Assumptions& assume) {
  return for_each_kernel(
      "is what the callable does", [=](const Subject& subject, const Kernel& kernel) {
        const Result result = on_device(subject, [&](const Place& place) {
          return verify(kernel, launch, verify_options(subject, place, depth), assume);
        });
        // The tool cannot repeat it.
        if (result.passed() || result.status == Status::skipped)
          return verdict_of(result, subject, kernel, "verify");
        return Verdict{Status::fail, to_string(result)};
      });
}

Check IsCaughtAs(std::string kind) {
  std::string description = "is caught as " + kind;
  return for_each_kernel(
      std::move(description),
      [kind = std::move(kind)](const Subject& subject, const Kernel& kernel) -> Verdict {
        Result result = run_verify(subject, kernel, {});
        if (result.status == Status::fail &&
            std::ranges::count(result.findings, kind, &Finding::kind) > 0) {
          return {};
        }
        if (result.status != Status::skipped) {
          add_failure(result, "not_caught", "verify has no finding of the kind '" + kind + "'");
        }
        return verdict_of(result, subject, kernel, "verify");
      });
}

Check EmitsSuchThat(std::string stage, std::string description,
                    std::function<bool(const std::string&)> accepts) {
  description = "has a " + stage + " that " + description;
  return for_each_kernel(description, [stage = std::move(stage), accepts = std::move(accepts)](
                                          const Subject& subject, const Kernel& kernel) {
    Result result{.kernel = kernel.name(), .stage = "emit", .status = Status::pass};
    const std::string text = emit_stage(kernel, stage, target_options(subject));
    if (!accepts(text)) add_failure(result, "no_match", "its " + stage + " is\n" + text);
    return verdict_of(result, subject, kernel, "emit" + shell_flag("stage", stage));
  });
}

Check PassesCheckLines() {
  return {"passes its CHECK lines", [](const Subject& subject) {
            if (std::ranges::none_of(subject.entries, &FileEntry::has_checks)) {
              throw InputError("'" + subject.name + "' has no CHECK line and expects no error");
            }
            Verdict total;
            for (const FileEntry& entry : subject.entries) {
              if (entry.has_checks) combine(total, comments_verdict(subject, entry));
            }
            return total;
          }};
}

Check PassesAsWritten() {
  return {"passes its CHECK lines and verifies", [](const Subject& subject) {
            Verdict total;
            for (const FileEntry& entry : subject.entries) {
              if (entry.has_checks) combine(total, comments_verdict(subject, entry));
              if (entry.kernel) combine(total, verify_verdict(subject, *entry.kernel, {}));
            }
            return total;
          }};
}

Check NoSpills() { return limits(&Resources::spill_bytes, 0, "bytes of spills"); }

Check UsesAtMostRegisters(std::int64_t registers) {
  return limits(&Resources::registers, registers, "registers");
}

Check UsesAtMostSharedBytes(std::int64_t bytes) {
  return limits(&Resources::shared_bytes, bytes, "bytes of static shared memory");
}

Check ReachesBandwidth(double gb_per_s) {
  return reaches(&BenchResult::gb_per_s, gb_per_s, "GB/s");
}

Check ReachesEfficiency(double efficiency) {
  return reaches(&BenchResult::efficiency, efficiency, "of the speed of memory");
}

Check HasProfile(std::string expectations) {
  std::string description = "has a profile with " + expectations;
  return for_each_kernel(std::move(description), [expect = std::move(expectations)](
                                                     const Subject& subject, const Kernel& kernel) {
    if (expect.find_first_not_of(" ,") == std::string::npos)
      throw InputError("HasProfile needs an expectation");
    const Result result = on_device(subject, [&](const Place& place) -> Result {
      return profile_kernel(kernel, {.device = place.device,
                                     .target = place.target,
                                     .codegen = subject.codegen,
                                     .expect = expect,
                                     .seed = current_flags().seed});
    });
    return verdict_of(result, subject, kernel, "profile" + shell_flag("expect", expect));
  });
}

Check MatchesGolden(const std::string& folder, std::vector<std::string> targets,
                    const char* caller) {
  return matches_goldens(found_path(folder, caller), std::move(targets), /*whole_folder=*/false);
}

Check MatchesAllGoldens(const std::string& folder, std::vector<std::string> targets,
                        const char* caller) {
  return matches_goldens(found_path(folder, caller), std::move(targets), /*whole_folder=*/true);
}

}  // namespace kw::gtest
