#include <fmt/core.h>

#include <algorithm>
#include <exception>
#include <utility>

#include "api/bench/benchmark.h"
#include "api/cpp/program_for.h"
#include "harness/kernels/make_program.h"
#include "harness/results/errors.h"
#include "ir/dtype.h"
#include "support/number_text.h"
#include "support/suggest.h"

namespace kw {
namespace {

const AxisValue& find_axis(const Point& point, std::string_view name) {
  std::vector<std::string_view> names;
  for (const AxisValue& axis : point) {
    if (axis.name == name) return axis;
    names.emplace_back(axis.name);
  }
  throw InputError(fmt::format("there is no axis '{}'{}", name, did_you_mean(name, names)));
}

template <class T>
T require(const std::optional<T>& value, const AxisValue& axis, std::string_view wanted) {
  if (value) return *value;
  throw InputError(
      fmt::format("the axis '{}' is '{}', which is not {}", axis.name, axis.value, wanted));
}

void require_open(const State::Run& run) {
  if (run.has_ended) throw InputError("a state was used after its time() or skip()");
}

void declare(State::Run& run, std::int64_t Work::* total, std::int64_t amount) {
  require_open(run);
  if (amount < 0) throw InputError("a count of elements or bytes cannot be negative");
  run.work.*total += amount;
}

}  // namespace

std::int64_t State::integer(std::string_view axis) const {
  const AxisValue& found = find_axis(run_.point, axis);
  return require(parse_number<std::int64_t>(found.value), found, "an integer");
}

double State::real(std::string_view axis) const {
  const AxisValue& found = find_axis(run_.point, axis);
  return require(parse_number<double>(found.value), found, "a number");
}

DType State::dtype(std::string_view axis) const {
  const AxisValue& found = find_axis(run_.point, axis);
  return require(parse_dtype(found.value), found, "a dtype");
}

const std::string& State::string(std::string_view axis) const {
  return find_axis(run_.point, axis).value;
}

const Device& State::device() const { return run_.device; }

void State::processes(std::int64_t elements) { declare(run_, &Work::elements, elements); }
void State::reads(std::int64_t bytes) { declare(run_, &Work::bytes_read, bytes); }
void State::writes(std::int64_t bytes) { declare(run_, &Work::bytes_written, bytes); }

void State::skip(std::string reason) {
  require_open(run_);
  run_.has_ended = true;
  run_.result.skip(kSkippedState, std::move(reason));
}

void State::time(const std::function<void(void* stream)>& call,
                 const std::function<bool()>& is_right) {
  require_open(run_);
  run_.has_ended = true;
  const Bench& bench = run_.bench;
  const bool checks = is_right && bench.options.verify;
  if (checks) {
    call(bench.stream);
    bench.device.synchronize(bench.stream);
    if (!is_right())
      return run_.result.fail("mismatch", "its check failed, so it was not measured");
  }
  run_.result.details["verified"] = checks;
  bench_call(call, run_.work, bench, run_.result);
}

void State::time(const Kernel& kernel, const KernelOptions& options) {
  require_open(run_);
  run_.has_ended = true;
  const Bench& bench = run_.bench;
  Work work = work_of(kernel.graph());
  if (run_.work.elements != 0) work.elements = run_.work.elements;
  if (run_.work.bytes() != 0) work = {work.elements, run_.work.bytes_read, run_.work.bytes_written};
  const LoadedProgram loaded(bench.device, program_for(kernel, bench.device, options));
  run_.result = bench_program(without_sizes(kernel.graph()), loaded, bench, work);
}

StageResult run_state(const Benchmark::Definition& benchmark, const Point& point,
                      const Device& device, const Bench& bench) {
  State::Run run{point, device, bench, begin_result("", "bench", ran_on(bench.device.info()))};
  try {
    require_measurable(bench);
    State state(run);
    benchmark.function_at(point)(state);
    if (!run.has_ended) throw InputError("its function called neither time() nor skip()");
  } catch (const std::exception&) {
    add_current_error(run.result, "exception");
  }
  run.result.kernel = benchmark.name;
  add_state(run.result, point_json(point));
  return std::move(run.result);
}

}  // namespace kw
