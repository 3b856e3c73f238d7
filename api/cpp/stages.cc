// The public functions that run one stage.

#include "kernwright/stages.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <type_traits>

#include "api/cpp/public_part.h"
#include "api/cpp/verify_settings.h"
#include "emulator/hosting/library_folder.h"
#include "harness/artifacts/compile/compile_stage.h"
#include "harness/artifacts/emit/stage_text.h"
#include "harness/correctness/check_lines/check_file.h"
#include "harness/correctness/golden/golden_stage.h"
#include "harness/correctness/golden/report.h"
#include "harness/correctness/verify/verify_callable.h"
#include "harness/correctness/verify/verify_stage.h"
#include "harness/database/lookup.h"
#include "harness/device/open_device.h"
#include "harness/hardware/profile/metric_json.h"
#include "harness/hardware/profile/profile_stage.h"
#include "harness/timing/bench/bench_stage.h"
#include "harness/worker/shared_session.h"
#include "kernwright/callable.h"
#include "kernwright/profile.h"
#include "kernwright/verify.h"

namespace kw {
namespace {

template <class Request, class Options>
StageResult run_on_device(Request request, const Kernel& kernel, const Options& options) {
  const Placement placement{to_string(parse_device_spec(options.device)), options.target,
                            std::is_same_v<Request, ProfileRequest>};
  request.kernel = request_for(kernel.graph(), options.codegen);
  request.kernel.any_device = placement.device == "auto";
  return run_in_shared_session(placement, request, options.timeout_seconds);
}

/// Under `sanitize` it is always the emulator, since that is where the callable's launches go.
std::unique_ptr<DeviceBackend> device_for_callable(const VerifyOptions& options) {
  std::optional<Target> target = hosting::sanitized_target();
  if (!options.target.empty()) target = device_target(options.target);
  const DeviceSpec spec = parse_device_spec(options.device);
  if (hosting::is_sanitized()) {
    if (spec.kind.value_or(DeviceKind::emulator) == DeviceKind::emulator)
      return open_device({DeviceKind::emulator}, target);
    throw UnavailableError("a program under `kernwright sanitize` has no GPU");
  }
  std::unique_ptr<DeviceBackend> device = open_device(spec, target);
  if (device->info().kind != DeviceKind::emulator) return device;
  throw UnavailableError(
      "a callable needs a GPU, or the program must run under `kernwright sanitize`");
}

}  // namespace

Result verify(const Kernel& kernel, const VerifyOptions& options) {
  return public_part(
      run_on_device(VerifyRequest{.settings = settings_of(kernel, options)}, kernel, options));
}

Result verify(const Kernel& specification, const Callable& launch, const VerifyOptions& options,
              const Assumptions& assume) {
  // It could not tell which values the sizes have.
  const Kernel fixed(std::make_shared<Graph>(without_sizes(specification.graph())));
  return public_part(verify_callable(
      fixed, assume, settings_of(fixed, options), [&] { return device_for_callable(options); },
      [&](const Kernel&, const DeviceInfo&) -> HostCallable {
        return [&](std::span<void* const> buffers, void* stream) {
          launch(buffers.first(buffers.size() - 1), stream);
        };
      }));
}

std::string emit_stage(const Kernel& kernel, std::string_view stage, const TargetOptions& options) {
  const KernelOptions& codegen = options.codegen;
  const TunedKernel tuned = look_up(codegen.database, under(kernel.graph(), codegen),
                                    {find_target(options.target), codegen.math, codegen.schedule});
  return stage_text(stage, tuned.graph, tuned.options);
}

CompileResult compile_kernel(const Kernel& kernel, const TargetOptions& options) {
  constexpr double kTimeoutSeconds = 600;
  const StageResult compiled = run_in_shared_session(
      {"", find_target(options.target).name},
      CompileRequest{request_for(kernel.graph(), options.codegen)}, kTimeoutSeconds);
  CompileResult result{public_part(compiled)};
  if (!compiled.passed()) return result;
  for (const Json& function : compiled.details.at("kernels")) {
    const auto count = [&](std::string_view key) { return function.at(key).get<std::int64_t>(); };
    result.functions.push_back({function.at("name").get<std::string>(), count("registers"),
                                count("shared_bytes"), count("stack_bytes"), count("spill_bytes")});
  }
  return result;
}

BenchResult bench_kernel(const Kernel& kernel, const BenchOptions& options) {
  return bench_result_of(run_on_device(BenchRequest{.seed = options.seed}, kernel, options));
}

ProfileResult profile_kernel(const Kernel& kernel, const ProfileOptions& options) {
  const StageResult profiled =
      run_on_device(ProfileRequest{.metrics = fmt::to_string(fmt::join(options.metrics, ",")),
                                   .expect = options.expect,
                                   .whole_call = options.whole_call,
                                   .seed = options.seed},
                    kernel, options);
  ProfileResult result{public_part(profiled)};
  result.ranges = read_ranges(list_or_empty(profiled.details, "ranges"));
  const Json& diagnosis = object_or_empty(profiled.details, "diagnosis");
  result.limit = text_or_empty(diagnosis, "limit");
  result.diagnosis = text_or_empty(diagnosis, "summary");
  for (const auto& [name, value] : diagnosis.items()) {
    if (value.is_number()) result.figures[name] = value.get<double>();
  }
  return result;
}

GoldenResults check_goldens(const std::vector<Kernel>& kernels, const GoldenOptions& options) {
  std::vector<golden::Subject> subjects;
  subjects.reserve(kernels.size());
  for (const Kernel& kernel : kernels) subjects.push_back({&kernel.graph()});
  const std::vector<StageResult> results = golden::golden_stage(subjects, options);
  GoldenResults checked{.report = golden::report_text(results)};
  for (const StageResult& result : results) checked.results.push_back(public_part(result));
  return checked;
}

std::vector<FileEntry> load_entries(const std::string& path, const Params& params) {
  return CheckFile(path, params).entries();
}

Result check_entry(const std::string& path, const std::string& name, const Params& params,
                   const TargetOptions& options) {
  return public_part(CheckFile(path, params).check(name, options));
}

}  // namespace kw
