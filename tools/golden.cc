#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <map>

#include "harness/correctness/golden/golden_stage.h"
#include "harness/correctness/golden/report.h"
#include "harness/results/report.h"
#include "support/text.h"
#include "tools/claims.h"
#include "tools/flags.h"
#include "tools/kernels.h"
#include "tools/output.h"
#include "tools/sweep.h"

DEFINE_string(dir, "", "the folder of the goldens");
DEFINE_bool(update, false,
            "write the goldens that are missing or differ, if their source verifies");
DEFINE_bool(remove_orphans, false, "delete the goldens that have no kernel");
DEFINE_bool(no_resources, false, "do not compile what has changed for its registers and spills");
DEFINE_uint64(verify_limit, kw::GoldenOptions{}.verify_limit,
              "--update does not verify a kernel with a tensor of more elements");

namespace kw::cli {
namespace {

GoldenOptions options_from_flags() {
  constexpr std::uint64_t kLargest = std::numeric_limits<std::int64_t>::max();
  if (FLAGS_dir.empty()) throw InputError("name the folder of the goldens with --dir");
  GoldenOptions options{.folder = FLAGS_dir,
                        .codegen = {math_flag(), FLAGS_schedule, FLAGS_db},
                        .filter = split_list(FLAGS_kernel),
                        .update = FLAGS_update,
                        .remove_orphans = FLAGS_remove_orphans,
                        .resources = !FLAGS_no_resources,
                        .verify_limit = static_cast<std::int64_t>(
                            std::min<std::uint64_t>(FLAGS_verify_limit, kLargest)),
                        .seed = FLAGS_seed,
                        .timeout_seconds = timeout_flag()};
  if (!FLAGS_target.empty()) options.targets = split_list(FLAGS_target);
  return options;
}

void say_what_to_do(std::span<const StageResult> results) {
  const auto any = [&](auto&& holds) { return std::ranges::any_of(results, holds); };
  if (any([](const StageResult& result) { return result.details.contains("diff"); })) {
    say("--kernel NAME shows one kernel's diff, and --update accepts the changes.\n");
  } else if (any([](const StageResult& result) {
               return result.finding("missing") != nullptr || result.finding("damaged") != nullptr;
             })) {
    say("--update writes them.\n");
  }
  if (any([](const StageResult& result) { return result.finding("orphaned") != nullptr; })) {
    say("--remove-orphans deletes orphans. If another file has their kernels, name it too.\n");
  }
}

Exit run_golden(Files files) {
  const GoldenOptions options = options_from_flags();
  const std::vector<SelectedKernel> kernels = read_kernels(files, params_flag(), FLAGS_generated);
  claim_kernel_files(kernels);
  const std::vector<SelectedKernel> states = states_of(kernels, files, params_flag());
  std::vector<golden::Subject> subjects;
  std::map<std::string, const SelectedKernel*> by_name;
  for (const SelectedKernel& state : states) {
    const golden::Subject subject{&state.graph, state.state_name(), state.schedule};
    by_name[subject.name()] = &state;
    if (state.skip_reason.empty()) {
      subjects.push_back(subject);
    } else {
      say(fmt::format("skipped {}: {}\n", subject.name(), first_line(state.skip_reason)));
    }
  }
  std::vector<StageResult> results = golden::golden_stage(
      subjects, options, [](const StageResult& written) { say(golden::action_line(written)); });
  say(golden::report_text(results, /*list_written=*/false));
  say_what_to_do(results);

  for (StageResult& result : results) {
    const SelectedKernel* state = by_name[result.kernel];
    if (state != nullptr) {
      result.kernel = state->graph.name;
      result.add_first(state->state);
    }
    result.add_first({{"file", state != nullptr ? state->file : ""}});
    if (!result.summary.empty()) result.notes.push_back(result.summary);
  }
  write_json(report_json(target_json(find_target(options.targets[0])), results));
  return exit_status(results);
}

}  // namespace

Command golden_command() {
  return {
      .name = "golden",
      .arguments = "FILE... --dir DIR [FLAGS]",
      .summary = "check each kernel's source, schedule and launches against stored files",
      .description =
          R"(Compares each kernel with DIR/TARGET/KERNEL.golden. Differences are sorted, the gravest first:
barriers, memory accesses, arithmetic, the schedule, or only names and comments. Kernels with the
same change are shown together. --target takes a list, is sm_90 by default, and is never the GPU's.

  kernwright golden examples/reduce.kw --dir goldens --target sm_90,gfx942 --update
  kernwright golden examples/reduce.kw --dir goldens --target sm_90,gfx942
  kernwright golden examples/reduce.kw --dir goldens --update --kernel 'row_*')",
      .flags = {"dir", "update", "remove-orphans", "kernel", "generated", "set", "axis", "target",
                "schedule", "math", "batch-invariant", "db", "no-resources", "verify-limit", "seed",
                "timeout", "json"},
      .run = run_golden,
      .flag_help = {{"target", "such as sm_90, h100 or gfx942; by default sm_90"}}};
}

}  // namespace kw::cli
