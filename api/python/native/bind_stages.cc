#include <fmt/core.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <algorithm>

#include "api/python/native/released_gil.h"
#include "kernwright/stages.h"
#include "kernwright/tune.h"
#include "kernwright/verify.h"

namespace kw::python {
namespace {

bool all_passed(const GoldenResults& goldens) {
  return std::ranges::all_of(goldens.results, &Result::passed);
}

void bind_results(nb::module_& module) {
  nb::class_<Finding>(module, "Finding")
      .def_ro("kind", &Finding::kind)
      .def_ro("message", &Finding::message)
      .def("__repr__", [](const Finding& finding) {
        return fmt::format("{}: {}", finding.kind, finding.message);
      });

  const auto text = [](const Result& result) { return to_string(result); };
  nb::class_<Result>(module, "Result")
      .def_ro("kernel", &Result::kernel)
      .def_ro("stage", &Result::stage)
      .def_prop_ro("status", [](const Result& result) { return to_string(result.status); })
      .def_prop_ro("ran_on", [](const Result& result) { return to_string(result.ran_on); })
      .def_ro("findings", &Result::findings)
      .def_ro("notes", &Result::notes)
      .def_prop_ro("passed", &Result::passed)
      // Or `assert verify(spec)` could not fail.
      .def("__bool__", &Result::passed)
      .def("__str__", text)
      .def("__repr__", text);

  nb::class_<BenchResult, Result>(module, "BenchResult")
      .def_ro("kernel_us", &BenchResult::kernel_us)
      .def_ro("gb_per_s", &BenchResult::gb_per_s)
      .def_ro("efficiency", &BenchResult::efficiency);

  nb::class_<TuningResult, Result>(module, "TuningResult")
      .def_ro("settings", &TuningResult::settings)
      .def_ro("kernel_us", &TuningResult::kernel_us)
      .def_ro("speedup", &TuningResult::speedup);

  nb::class_<GoldenResults>(module, "GoldenResults")
      .def_ro("results", &GoldenResults::results)
      .def_ro("report", &GoldenResults::report)
      .def_prop_ro("passed", &all_passed)
      .def("__bool__", &all_passed)
      .def("__repr__", [](const GoldenResults& goldens) { return goldens.report; });
}

void bind_options(nb::module_& module) {
  nb::enum_<MathMode>(module, "MathMode")
      .value("strict", MathMode::strict)
      .value("fast", MathMode::fast);

  nb::class_<KernelOptions>(module, "KernelOptions")
      .def(nb::init<MathMode, std::string, std::string, bool>());

  nb::class_<VerifyOptions>(module, "VerifyOptions")
      .def(nb::init<>())
      .def_rw("device", &VerifyOptions::device)
      .def_rw("target", &VerifyOptions::target)
      .def_rw("codegen", &VerifyOptions::codegen)
      .def_rw("seed", &VerifyOptions::seed)
      .def_rw("quick", &VerifyOptions::quick)
      .def_rw("timeout_seconds", &VerifyOptions::timeout_seconds)
      .def_rw("thorough", &VerifyOptions::thorough)
      .def_rw("without", &VerifyOptions::without)
      .def_rw("inputs", &VerifyOptions::inputs)
      .def_rw("save", &VerifyOptions::save);

  nb::class_<TuningOptions>(module, "TuningOptions")
      .def(nb::init<>())
      .def_rw("device", &TuningOptions::device)
      .def_rw("target", &TuningOptions::target)
      .def_rw("codegen", &TuningOptions::codegen)
      .def_rw("budget_seconds", &TuningOptions::budget_seconds)
      .def_rw("strategy", &TuningOptions::strategy)
      .def_rw("axes", &TuningOptions::axes)
      .def_rw("params", &TuningOptions::params)
      .def_rw("same_bits", &TuningOptions::same_bits)
      .def_rw("seed", &TuningOptions::seed)
      .def_rw("quick", &TuningOptions::quick)
      .def_rw("without", &TuningOptions::without)
      .def_rw("timeout_seconds", &TuningOptions::timeout_seconds);
}

}  // namespace

void bind_stages(nb::module_& module) {
  using Released = nb::call_guard<LongCall>;
  bind_results(module);
  bind_options(module);

  module.def(
      "verify",
      [](const Kernel& kernel, const VerifyOptions& options) { return verify(kernel, options); },
      Released());
  module.def(
      "emit",
      [](const Kernel& kernel, const std::string& stage, const std::string& target,
         const KernelOptions& codegen) { return emit_stage(kernel, stage, {target, codegen}); },
      Released());
  module.def(
      "bench",
      [](const Kernel& kernel, const std::string& device, const std::string& target,
         const KernelOptions& codegen, std::uint64_t seed,
         double timeout) { return bench_kernel(kernel, {device, target, codegen, seed, timeout}); },
      Released());
  module.def("tune", &tune, Released());
  module.def(
      "golden",
      [](const std::vector<Kernel>& kernels, const std::string& folder,
         const std::vector<std::string>& targets, const KernelOptions& codegen, bool update,
         bool remove_orphans, const std::vector<std::string>& filter) {
        return check_goldens(kernels, {.folder = folder,
                                       .targets = targets,
                                       .codegen = codegen,
                                       .filter = filter,
                                       .update = update,
                                       .remove_orphans = remove_orphans});
      },
      Released());
}

}  // namespace kw::python
