#include "tools/fuzz_worker.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <utility>

#include "harness/correctness/verify/verify_stage.h"
#include "harness/database/lookup.h"
#include "harness/device/open_device.h"
#include "harness/kernels/kernel_request.h"
#include "ir/syntax/printer.h"
#include "support/files.h"
#include "support/folders.h"
#include "support/text.h"
#include "tools/cases.h"
#include "tools/flags.h"

DECLARE_string(save);
DECLARE_bool(shrink);
DECLARE_bool(quick);
DECLARE_string(without);

namespace kw::cli {
namespace {

constexpr const char* kDefaultFolder = "fuzz-failures";

std::string math_name(MathMode math) { return math == MathMode::fast ? "fast" : "strict"; }

/// Such as "sm_90 (h100), fast math, split=2".
std::string circumstances(const FuzzCase& tried) {
  return fmt::format("{} ({}){}{}{}", tried.target.arch, tried.target.name,
                     tried.math == MathMode::fast ? ", fast math" : "",
                     tried.schedule.empty() ? "" : ", ", to_string(tried.schedule));
}

Json case_json(const FuzzCase& tried) {
  return {{"text", to_string(tried.graph)},
          {"ops", count_ops(tried.graph)},
          {"model", tried.target.name},
          {"math", math_name(tried.math)},
          {"schedule", to_string(tried.schedule)},
          {"seed", std::to_string(tried.seed)}};
}

/// The result of the smallest case, since that is what the saved file repeats.
StageResult shrunk_result(const Shrinker& shrinker) {
  StageResult result = shrinker.failure();
  result.details["shrunk"] = case_json(shrinker.smallest());
  return result;
}

void add_repeat(StageResult& result, const std::string& command) {
  result.notes.push_back("repeat with: " + command);
  result.details["repeat"] = command;
}

}  // namespace

Target target_of(const Json& device) {
  return device_target(FLAGS_target.empty() ? device.at("target").get<std::string>()
                                            : FLAGS_target);
}

std::string save_kernels(const std::string& folder, const std::string& name,
                         const std::function<std::string(const std::string& path)>& contents) {
  make_folder(folder);
  const std::string stem = (std::filesystem::path(folder) / name).string();
  // A file of that name may be the user's own, or another target's.
  std::string path = stem + ".kw";
  for (int copy = 2; std::filesystem::exists(path) && read_file(path) != contents(path); ++copy) {
    path = fmt::format("{}.{}.kw", stem, copy);
  }
  write_file_atomically(path, contents(path));
  return path;
}

FuzzWorker::FuzzWorker() : session_(device_placement()) {}

StageResult FuzzWorker::verify(const FuzzCase& tried) {
  // A user's kernel keeps the target that `verify` gave it, which may be the GPU's own.
  if (!FLAGS_shrink) session_.set_target(tried.target.name);
  VerifyRequest request{request_for(tried.graph, {tried.math, to_string(tried.schedule)}),
                        {.seed = tried.seed,
                         .quick = FLAGS_quick,
                         .without = FLAGS_without,
                         .one_variant = !FLAGS_shrink}};
  request.kernel.any_device = FLAGS_device == "auto";
  StageResult result = session_.run(request, timeout_flag());
  result.stage = "fuzz";
  return result;
}

Verifier FuzzWorker::verifier() {
  return [this](const FuzzCase& tried) { return verify(tried); };
}

std::string FuzzWorker::repeat_command(const std::string& file, const FuzzCase& failing,
                                       const Settings& params) const {
  std::string command = "kernwright verify " + file_argument(file);
  const auto add = [&](std::string_view flag, const std::string& value) {
    command += flag_argument(flag, value);
  };
  add("kernel", failing.graph.name);
  add("set", to_string(params));
  // A foreign kernel may have gone to another device than the session's.
  if (!failing.graph.implementation || FLAGS_device != "auto") {
    add("device", device().at("id").get<std::string>());
  }
  add("target", FLAGS_shrink ? FLAGS_target : failing.target.name);
  add("schedule", to_string(failing.schedule));
  if (failing.math != MathMode::strict) add("math", math_name(failing.math));
  add("seed", std::to_string(failing.seed));
  return command + as_arguments(given_flags({"without", "quick", "generated"}));
}

std::string FuzzWorker::save(const Shrinker& shrinker, StageResult& result) const {
  const FuzzCase& smallest = shrinker.smallest();
  const Finding& finding = result.findings.at(0);
  const auto contents = [&](const std::string& path) {
    std::string comment = fmt::format("{}: {}", finding.kind, first_line(finding.message));
    std::string command = repeat_command(path, smallest);
    // A line end in a path would end the comment.
    for (std::string* line : {&comment, &command}) {
      std::ranges::replace_if(*line, [](char c) { return c == '\n' || c == '\r'; }, '?');
    }
    return fmt::format("# {}\n# {}\n{}", comment, command, to_string(smallest.graph));
  };
  try {
    const std::string path = save_kernels(FLAGS_save.empty() ? kDefaultFolder : FLAGS_save,
                                          smallest.graph.name, contents);
    result.notes.push_back(fmt::format("saved in '{}'", path));
    result.details["saved"] = path;
    return repeat_command(path, smallest);
  } catch (const std::runtime_error& error) {
    result.notes.push_back(fmt::format("could not save it: {}", error.what()));
    return "";
  }
}

StageResult FuzzWorker::run(const FuzzCase& drawn, const std::function<bool()>& may_shrink) {
  StageResult result = verify(drawn);
  result.summary = circumstances(drawn);
  if (result.status == Status::fail) {
    Shrinker shrinker(drawn, result, verifier());
    if (may_shrink()) shrinker.shrink_case();
    result = shrunk_result(shrinker);
    result.summary = circumstances(shrinker.smallest());
    if (shrinker.runs() > 0) {
      result.notes.push_back(fmt::format("shrunk from {} op(s) to {}, in {} runs",
                                         count_ops(drawn.graph),
                                         count_ops(shrinker.smallest().graph), shrinker.runs()));
    }
    result.notes.push_back(to_string(shrinker.smallest().graph));
    if (const std::string command = save(shrinker, result); !command.empty()) {
      add_repeat(result, command);
    }
  }
  result.details["drawn"] = case_json(drawn);
  return result;
}

StageResult FuzzWorker::shrink(const SelectedKernel& kernel) {
  const TunedKernel tuned = look_up(
      FLAGS_db, kernel.graph, {target_of(device()), math_flag(), FLAGS_schedule}, kernel.settings);
  const FuzzCase given{tuned.graph, target_of(device()), math_flag(),
                       parse_settings(tuned.options.schedule), FLAGS_seed};
  StageResult result = verify(given);
  if (result.status == Status::fail) {
    Shrinker shrinker(given, result, verifier());
    const auto file = kernel.graph.nodes.at(0).location.file;
    const Settings params =
        shrinker.shrink_params(file, merged(parse_settings(kernel.settings), tuned.params));
    const std::string command = repeat_command(kernel.file, shrinker.smallest(), params);
    if (!kernel.graph.implementation) shrinker.shrink_case();
    result = shrunk_result(shrinker);
    result.summary = fmt::format("shrunk in {} runs{}{}", shrinker.runs(),
                                 params.empty() ? "" : " to ", to_string(params));
    result.details["set"] = to_string(params);
    if (!kernel.graph.implementation) save(shrinker, result);
    add_repeat(result, command);
  } else if (result.passed()) {
    result.notes.emplace_back("it does not fail, so there is nothing to shrink");
  }
  report_tuning(tuned, result);
  result.add_first({{"file", kernel.file}});
  return result;
}

}  // namespace kw::cli
