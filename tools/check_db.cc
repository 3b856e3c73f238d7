#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <optional>

#include "harness/artifacts/compile/compile_stage.h"
#include "harness/database/lookup.h"
#include "harness/device/open_device.h"
#include "harness/kernels/params.h"
#include "harness/kernels/source_files.h"
#include "harness/results/report.h"
#include "harness/worker/session.h"
#include "ir/syntax/parser.h"
#include "ops/registry.h"
#include "tools/claims.h"
#include "tools/flags.h"
#include "tools/output.h"

DEFINE_bool(prune, false, "remove the stale entries");

namespace kw::cli {
namespace {

/// The kernels of the files, under each --set that an entry names.
class KernelFinder {
 public:
  explicit KernelFinder(Files paths) : files_(parse_files(paths, builtin_ops())) {
    for (const ParsedFile& file : files_) {
      for (const Graph& graph : file.kernels) claim_sources(graph, file_claims());
    }
  }

  /// Throws InputError if no kernel is the entry's.
  Graph find(const TuningEntry& entry) {
    auto [place, is_new] = kernels_.try_emplace(entry.set);
    if (is_new) place->second = parse_under(parse_settings(entry.set));
    bool has_namesake = false;
    for (Graph graph : place->second) {
      if (entry.key.is_generated()) graph.implementation.reset();
      has_namesake |= graph.name == entry.kernel;
      if (code_name(graph) != entry.key.code) continue;
      if (graph_digest(graph) == entry.key.graph) return graph;
      // It may have been tuned with --batch-invariant.
      graph.batch_invariant = true;
      if (graph_digest(graph) == entry.key.graph) return graph;
    }
    throw InputError(has_namesake ? "the kernel has changed since it was tuned"
                                  : "the files have no such kernel");
  }

 private:
  std::vector<Graph> parse_under(const Settings& set) const {
    std::vector<Graph> kernels;
    for (const ParsedFile& file : files_) {
      ParseOptions options;
      for (const auto& param : set) {
        if (std::ranges::count(file.params, param.first) != 0) options.params.emplace_back(param);
      }
      try {
        std::ranges::move(options.params.empty() ? std::vector(file.kernels)
                                                 : parse_file(file.path, builtin_ops(), options),
                          std::back_inserter(kernels));
      } catch (const InputError&) {
        // The params may be another file's, of the same names.
        continue;
      }
    }
    return kernels;
  }

  std::vector<ParsedFile> files_;
  std::map<std::string, std::vector<Graph>> kernels_;
};

/// The name of the key's row among the known targets, or the architecture of a GPU that has none.
std::string model_of(const TuningKey& key) { return key.target.substr(0, key.target.find('/')); }

/// An entry for a GPU that has no row, and is not in this machine, may be as good as ever.
std::optional<Target> target_if_known(const TuningKey& key) {
  try {
    return device_target(model_of(key));
  } catch (const InputError&) {
    return std::nullopt;
  }
}

StageResult compile_entry(const TunedKernel& tuned, std::map<std::string, Session>& sessions) {
  const std::string& target = tuned.options.target.name;
  const CompileRequest job{request_for(tuned.graph, {tuned.options.math, tuned.options.schedule})};
  return sessions.try_emplace(target, Placement{"", target}).first->second.run(job, timeout_flag());
}

StageResult check_entry(const TuningEntry& entry, KernelFinder& finder,
                        std::map<std::string, Session>& sessions) {
  StageResult result = begin_result(entry.kernel, "check-db", RanOn::none);
  result.summary = fmt::format("{}, {} math{}{}", entry.key.target, entry.key.math,
                               entry.set.empty() ? "" : ", ", entry.set);
  result.details = {{"graph", entry.key.graph},
                    {"target", entry.key.target},
                    {"math", entry.key.math},
                    {"code", entry.key.code},
                    {"set", entry.set}};
  try {
    const Graph graph = finder.find(entry);
    const std::optional<Target> target = target_if_known(entry.key);
    if (!target) {
      result.skip("unavailable",
                  fmt::format("its kernel is unchanged, but {} is no known target and no GPU here "
                              "is one, so it was not compiled",
                              model_of(entry.key)));
      return result;
    }
    const StageResult compiled =
        compile_entry(apply_entry(entry, graph, {*target, math_of(entry.key)}), sessions);
    for (const char* kind : {"rejected", "bad_input"}) {
      if (const Finding* refusal = compiled.finding(kind)) throw InputError(refusal->message);
    }
    result.status = compiled.status;
    result.findings = compiled.findings;
    if (result.passed()) result.summary += ": legal and compiled, not run";
  } catch (const InputError& error) {
    result.fail("stale", error.what());
  }
  return result;
}

Exit check_db(Files files) {
  if (FLAGS_db.empty()) throw InputError("check-db needs --db");
  if (files.empty()) throw InputError("name the .kw files that the database is for, or see --help");
  const TuningDatabase database = read_database(FLAGS_db);
  KernelFinder finder(files);
  std::map<std::string, Session> sessions;
  std::vector<StageResult> results;
  std::vector<TuningEntry> stale;
  for (const auto& [key, entry] : database.entries) {
    say(to_string(results.emplace_back(check_entry(entry, finder, sessions))));
    if (results.back().finding("stale") != nullptr) stale.push_back(entry);
  }
  for (const Shard& shard : database.shards) {
    say(fmt::format("warning: it holds shard {} of a job whose other shards are not all there\n",
                    to_string(shard)));
  }
  say(fmt::format("{} of {} entries are stale{}\n", stale.size(), results.size(),
                  stale.empty() ? ""
                  : FLAGS_prune ? ", and are removed"
                                : "; tune them again, or remove them with --prune"));
  write_json(report_json({{"kind", "none"}}, results));
  if (!FLAGS_prune) return exit_status(results);

  update_database(FLAGS_db, [&](TuningDatabase& current) {
    current.shards.clear();
    std::erase_if(current.entries,
                  [&](const auto& any) { return std::ranges::count(stale, any.second) != 0; });
  });
  std::erase_if(results, [](const StageResult& any) { return any.finding("stale") != nullptr; });
  return exit_status(results);
}

}  // namespace

Command check_db_command() {
  return {
      .name = "check-db",
      .arguments = "FILE... --db DB [FLAGS]",
      .summary = "check with no GPU that a tuning database is up to date",
      .description =
          R"(Checks that each entry of the database is still for a kernel of the files, is legal, and compiles
for its target. One that is not is stale, and fails. It needs no GPU and runs nothing.

  kernwright check-db kernels/*.kw --db tuning.kwdb
  kernwright check-db kernels/*.kw --db tuning.kwdb --prune)",
      .flags = {"db", "prune", "timeout", "json"},
      .run = check_db};
}

}  // namespace kw::cli
