#include "harness/artifacts/compile/compile_stage.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "harness/artifacts/export/save_export.h"
#include "runtime/compile/compile_cuda.h"
#include "runtime/compile/compiler.h"
#include "runtime/foreign/bind.h"

namespace kw {
namespace {

void keep_launched(const std::vector<Launch>& launches, Compilation& compilation) {
  std::erase_if(compilation.kernels, [&](const KernelResources& kernel) {
    return std::ranges::count(launches, kernel.kernel, &Launch::kernel) == 0;
  });
  for (KernelResources& kernel : compilation.kernels)
    kernel.kernel = foreign::source_name(kernel.kernel);
}

std::vector<Program> every_variant(const KernelContext& context) {
  if (context.sized.implementation) {
    throw SettingsError(
        "a foreign kernel is exported for one value of each size; give them with --set");
  }
  return blaming_settings([&] {
    return generate_variants(context.sized,
                             [&](const Graph& graph) { return context.tuned(graph).options; });
  });
}

}  // namespace

StageResult run_stage(const CompileRequest& request, const KernelContext& context) {
  const bool takes_sizes = !request.folder.empty() && !context.sized.sizes.empty();
  std::vector<Program> variants =
      takes_sizes ? every_variant(context) : std::vector{context.program};
  Program& program = variants[0];
  if (request.stored_source) program.source = *request.stored_source;
  StageResult result = begin_result(program.name, "compile", RanOn::none);
  Compilation compilation = compile_program(program);
  if (takes_sizes) result.notes.push_back(fmt::format("{} variants", variants.size()));

  if (program.calls_host()) {
    if (!request.folder.empty())
      throw InputError("a 'call' cannot be exported; write each 'launch'");
    foreign::compile_host_library(program, "");
    for (KernelResources& kernel : compilation.kernels)
      kernel.kernel = foreign::source_name(kernel.kernel);
  } else if (program.foreign) {
    program.launches = foreign::bind_launches(program, foreign::read_entries(compilation.binary));
    keep_launched(program.launches, compilation);
  }

  result.summary = fmt::format("compiled for {}, not run", program.target.arch);
  if (program.foreign && program.foreign->path.ends_with(".cubin")) {
    result.summary = "the launches fit the cubin; not run";
  }
  JsonList kernels;
  for (const KernelResources& kernel : compilation.kernels) {
    kernels.push_back({{"name", kernel.kernel},
                       {"registers", kernel.registers},
                       {"shared_bytes", kernel.shared_bytes},
                       {"stack_bytes", kernel.stack_bytes},
                       {"spill_bytes", kernel.spill_bytes}});
    result.notes.push_back(fmt::format("{}: {} registers; bytes: {} shared, {} stack, {} spilled",
                                       kernel.kernel, kernel.registers, kernel.shared_bytes,
                                       kernel.stack_bytes, kernel.spill_bytes));
  }
  result.details = {{"from_cache", compilation.binary.from_cache}, {"kernels", std::move(kernels)}};

  if (!request.folder.empty()) {
    blaming_settings([&] {
      save_export(takes_sizes ? context.sized : context.graph, variants, compilation.binary,
                  request.folder);
    });
  }
  return result;
}

}  // namespace kw
