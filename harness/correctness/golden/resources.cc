#include "harness/correctness/golden/resources.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "harness/artifacts/compile/compile_stage.h"
#include "harness/kernels/make_program.h"
#include "harness/worker/shared_session.h"
#include "ir/implementation.h"
#include "ir/syntax/parser.h"
#include "ir/syntax/printer.h"
#include "ops/registry.h"
#include "runtime/foreign/compiler_folder.h"
#include "support/text.h"

namespace kw::golden {
namespace {

namespace fs = std::filesystem;

/// The kernel with the stored files as its implementation, which are written into `folder`.
Graph restore_foreign(const Golden& stored, Graph graph, const CompilerFolder& folder) {
  // Deep enough for the headers that are above the main file.
  const fs::path main_folder = "1/2/3/4/5/6/7/8";
  const std::vector<SourceFile> files = source_files(stored);
  if (files[0].path.ends_with(".cubin") || files[0].path.ends_with(".fatbin"))
    throw InputError("only a digest of a cubin is stored");
  for (const SourceFile& file : files) {
    const fs::path path = (main_folder / file.path).lexically_normal();
    if (path.is_absolute() || *path.begin() == "..") {
      throw InputError(fmt::format("'{}' is too far from the main file", file.path));
    }
    folder.write(path.string(), file.text);
  }
  graph.implementation.reset();
  const SourceFile text{folder.path((main_folder / "stored.kw").string()),
                        to_string(without_sizes(graph)) + implement_block(stored, graph.name)};
  Graph restored = parse(std::make_shared<const SourceFile>(text), builtin_ops()).at(0);
  // An include folder from which nothing is included has no stored file to make it.
  for (const std::string& include : restored.implementation->source.include_folders) {
    std::error_code ignored;
    if (include.starts_with(fs::canonical(folder.path("")).string() + '/')) {
      fs::create_directories(include, ignored);
    }
  }
  return restored;
}

/// The most that any launched function takes. Throws InputError if it does not compile.
Json compile_for_resources(const CompileRequest& job, const Target& target,
                           double timeout_seconds) {
  const StageResult compiled = run_in_shared_session({"", target.name}, job, timeout_seconds);
  if (!compiled.passed()) {
    throw InputError(std::string(first_line(compiled.findings.at(0).message)));
  }
  Json most = Json::object();
  for (const char* key : {"registers", "shared_bytes", "spill_bytes"}) {
    std::int64_t value = 0;
    for (const Json& function : compiled.details.at("kernels")) {
      value = std::max(value, function.at(key).get<std::int64_t>());
    }
    most[key] = value;
  }
  return most;
}

std::string describe(const Json& before, const Json& after) {
  const auto figure = [&](std::string_view key) {
    const auto was = before.at(key).get<std::int64_t>();
    const auto is = after.at(key).get<std::int64_t>();
    return was == is ? fmt::format("{} as before", is) : fmt::format("{} -> {}", was, is);
  };
  return fmt::format("registers {}, shared bytes {}, spilled bytes {}", figure("registers"),
                     figure("shared_bytes"), figure("spill_bytes"));
}

}  // namespace

void compare_resources(const Golden& stored, const Graph& graph, const CodegenOptions& options,
                       double timeout_seconds, StageResult& result) {
  const KernelOptions codegen{options.math, options.schedule};
  try {
    const Json after =
        compile_for_resources({request_for(graph, codegen)}, options.target, timeout_seconds);
    const CompilerFolder folder;
    CompileRequest job;
    if (is_foreign(stored)) {
      job.kernel = request_for(restore_foreign(stored, graph, folder));
    } else {
      Graph specification = graph;
      specification.implementation.reset();
      const bool fast = std::ranges::count(header_lines(stored.text), "assume math=fast") != 0;
      job.kernel = request_for(specification, {fast ? MathMode::fast : MathMode::strict});
      job.stored_source = source_files(stored)[0].text;
    }
    const Json before = compile_for_resources(job, options.target, timeout_seconds);
    result.details["resources"] = Json{{"before", before}, {"after", after}};
    result.notes.push_back(describe(before, after));
  } catch (const Error& error) {
    result.notes.push_back(fmt::format("resources not compared: {}", first_line(error.what())));
  }
}

}  // namespace kw::golden
