#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <bit>

#include "api/cpp/public_part.h"
#include "api/python/native/bindings.h"
#include "harness/device/open_device.h"
#include "harness/results/errors.h"
#include "harness/timing/bench/bench_program.h"
#include "ir/sizes.h"
#include "kernwright/stages.h"
#include "ops/registry.h"

namespace kw::python {
namespace {

/// `prepare(device, buffers)` returns the function to time, which has those inputs. It runs only
/// if `verdict`, that of its verification, allows.
BenchResult bench_candidate(const Kernel& kernel, const Result& verdict, nb::handle prepare,
                            const std::string& device_name, std::uint64_t seed) {
  StageResult result = begin_result(kernel.name(), "bench", verdict.ran_on);
  result.status = verdict.status;
  result.findings = verdict.findings;
  if (verdict.status == Status::fail || verdict.status == Status::skipped) {
    result.notes = verdict.notes;
    return bench_result_of(result);
  }
  try {
    const auto device = open_device(parse_device_spec(device_name));
    const Bench bench{.device = *device, .options = {.batch = false}};
    require_measurable(bench);
    const Graph graph = bind_sizes(kernel.graph(), values_of(kernel.sizes()), builtin_ops());
    const BenchTensors tensors(graph, *device, seed);
    std::vector<std::uintptr_t> buffers;
    for (void* pointer : tensors.pointers()) {
      buffers.push_back(std::bit_cast<std::uintptr_t>(pointer));
    }
    const nb::object timed =
        prepare(to_string(DeviceSpec{device->info().kind, device->info().ordinal}), buffers);
    bench_call([&](void* /*stream*/) { timed(); }, work_of(graph), bench, result);
  } catch (const Error&) {
    add_current_error(result);
  }
  return bench_result_of(result);
}

}  // namespace

void bind_bench_candidate(nb::module_& module) { module.def("bench_candidate", &bench_candidate); }

}  // namespace kw::python
