#include "harness/timing/bench/bench_program.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "emulator/counts.h"
#include "emulator/emulator.h"
#include "harness/correctness/verify/verify_program.h"
#include "harness/oracle/inputs/families.h"
#include "harness/timing/bench/gpu_sampler.h"
#include "harness/worker/serve.h"

namespace kw {

namespace {

/// If `id` scatters into its own operand, the elements that it writes.
std::optional<std::int64_t> scattered_in_place(const Graph& graph, NodeId id) {
  const Node& node = graph.nodes[id];
  const bool is_in_place = std::ranges::any_of(graph.outputs, [&](const Output& output) {
    return output.node == id && output.into && node.is(OpCode::index_add, OpCode::index_set) &&
           graph.inputs[*output.into].node == node.operands[0];
  });
  if (!is_in_place) return std::nullopt;
  return std::min(element_count(node.type.shape),
                  element_count(graph.nodes[node.operands[2]].type.shape));
}

/// Of a table, only the rows that are looked up or added to, taking all indices to differ.
std::int64_t touched_elements(const Graph& graph, NodeId table) {
  const std::int64_t all = element_count(graph.nodes[table].type.shape);
  if (std::ranges::count(graph.outputs, table, &Output::node) != 0) return all;
  std::optional<std::int64_t> touched;
  for (NodeId id = table + 1; id < graph.nodes.size(); ++id) {
    const Node& node = graph.nodes[id];
    const auto uses = std::ranges::count(node.operands, table);
    if (uses == 0) continue;
    if (uses > 1 || node.operands[0] != table) return all;
    std::int64_t elements = all;
    if (node.op->name == "take" || node.is(OpCode::take_along_axis)) {
      elements = element_count(node.type.shape);
    } else if (const auto written = scattered_in_place(graph, id)) {
      elements = node.is(OpCode::index_add) ? *written : 0;
    }
    touched = std::min(all, touched.value_or(0) + elements);
  }
  return touched.value_or(all);
}

}  // namespace

std::int64_t needed_bytes(const Graph& graph, const Input& input) {
  TensorType distinct = graph.nodes[input.node].type;
  if (input.by_value || element_count(distinct.shape) == 0) return 0;
  for (std::size_t axis = 0; axis < distinct.shape.size(); ++axis) {
    if (input.strides[axis] == 0) distinct.shape[axis] = 1;
  }
  return std::min({element_count(distinct.shape), storage_elements(graph, input) - input.offset,
                   touched_elements(graph, input.node)}) *
         size_of(distinct.dtype);
}

Work work_of(const Graph& graph) {
  Work work;
  const auto add = [&](std::int64_t& total, std::int64_t bytes, DType dtype) {
    work.elements = std::max(work.elements, bytes / size_of(dtype));
    total += bytes;
  };
  for (const Input& input : graph.inputs) {
    add(work.bytes_read, needed_bytes(graph, input), graph.nodes[input.node].type.dtype);
  }
  for (const Output& output : graph.outputs) {
    const TensorType& type = graph.nodes[output.node].type;
    add(work.bytes_written,
        scattered_in_place(graph, output.node).value_or(element_count(type.shape)) *
            size_of(type.dtype),
        type.dtype);
  }
  return work;
}

std::int64_t bytes_moved(const Graph& graph) { return work_of(graph).bytes(); }

BenchTensors::BenchTensors(const Graph& graph, DeviceBackend& device, std::uint64_t seed) {
  const auto allocate = [&](std::size_t bytes, std::size_t alignment = 0) {
    pointers_.push_back(memory_.emplace_back(device, bytes, alignment).get());
  };
  std::vector<HostTensor> inputs = allocate_inputs(graph);
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    allocate(inputs[i].bytes().size(), timed_alignment(graph, graph.inputs[i]));
  }
  for (const Output& output : graph.outputs) {
    const TensorType& type = graph.nodes[output.node].type;
    if (!output.into) allocate(element_count(type.shape) * size_of(type.dtype));
  }
  random_family(graph).fill(inputs, 0, seed);
  numbers_.resize(inputs.size());
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const std::span<const std::byte> bytes = inputs[i].bytes();
    if (graph.inputs[i].by_value) {
      pointers_[i] = std::memcpy(&numbers_[i], bytes.data(), bytes.size());
    } else if (!bytes.empty()) {
      device.upload(pointers_[i], bytes.data(), bytes.size());
    }
  }
}

void require_measurable(const Bench& bench) {
  if (bench.counts != nullptr || bench.device.info().kind != DeviceKind::emulator) return;
  throw UnavailableError(
      "the emulator gives no timings; use a GPU, or bench --counts for bytes, sectors and "
      "barriers");
}

bool verify_for_timing(const Graph& graph, const Program& program, const Bench& bench,
                       StageResult& result) {
  if (!bench.options.verify) return false;
  // An emulator that counts finds no races.
  const auto plain = bench.counts != nullptr ? open_emulator(program.target) : nullptr;
  const StageResult checked =
      verify_program(graph, program, plain ? *plain : bench.device,
                     {.seed = bench.seed, .quick = true, .on_step = tell_step});
  if (checked.passed()) return true;
  if (result.status != Status::fail) result.status = checked.status;
  result.findings.insert(result.findings.end(), checked.findings.begin(), checked.findings.end());
  if (checked.status == Status::fail) {
    result.notes.insert(result.notes.end(), checked.notes.begin(), checked.notes.end());
    result.notes.emplace_back("a wrong kernel is not measured; --no-verify would");
  }
  return false;
}

void bench_call(const Call& call, const Work& work, const Bench& bench, StageResult& result) {
  tell_step("measuring it");
  add_work(result, work);
  if (bench.counts != nullptr) {
    *bench.counts = {};
    call(bench.stream);
    add_counts(result, *bench.counts);
    return;
  }
  const TimingOptions& options = bench.options;
  GpuSampler sampler(
      bench.device, {.timer = options.timer, .blocking = options.blocking, .stream = bench.stream});
  const Measurement measurement = measure(sampler, call, options);
  result.details["timer"] = to_string(sampler.timer());
  add_measurement(result, measurement, options, work, bench.device.info().target);
  result.notes.insert(result.notes.end(), sampler.notes().begin(), sampler.notes().end());
}

StageResult bench_program(const Graph& graph, const LoadedProgram& program, const Bench& bench,
                          const Work& work) {
  StageResult result = begin_result(graph.name, "bench", ran_on(bench.device.info()));
  const bool verified = verify_for_timing(graph, program.program(), bench, result);
  result.details = {{"verified", verified}, {"launches", std::ssize(program.program().launches)}};
  if (result.status == Status::fail) return result;
  const BenchTensors tensors(graph, bench.device, bench.seed);
  bench_call([&](void* stream) { program.launch_as_timed(tensors.pointers(), stream); }, work,
             bench, result);
  if (!verified) result.summary += "  not verified";
  return result;
}

}  // namespace kw
