// What sizes, batch invariance and graph capture cost. docs/sizes.md says what each command shows.

#include <fmt/core.h>

#include <array>
#include <atomic>
#include <cmath>
#include <optional>
#include <random>
#include <regex>
#include <set>
#include <thread>

#include "benchmarks/launch_cost.h"
#include "benchmarks/sized_kernels.h"
#include "codegen/generate.h"
#include "harness/timing/bench/cold_timer.h"
#include "ir/sizes.h"
#include "ir/syntax/parser.h"
#include "ir/syntax/printer.h"
#include "kernwright/kernwright.h"
#include "ops/registry.h"
#include "runtime/compile/compiler.h"
#include "runtime/device/device_access.h"
#include "runtime/device/handles.h"
#include "runtime/device/vendor_library.h"

namespace kw {
namespace {

constexpr const char* kRowKernels = R"(
size rows = 4096 range=[1, 65537]
size cols = 4096 range=[64, 32769]
kernel rms_norm(x: bf16[rows, cols], w: bf16[cols]) {
  y = rms_norm(x, w)
  return y
}
kernel softmax(x: bf16[rows, cols]) {
  y = softmax(x, axis=1)
  return y
}
kernel sum(x: f32[rows, cols]) {
  y = sum(x, axis=1)
  return y
}
)";

void count_variants() {
  for (const Graph& graph : parse_text(kRowKernels, builtin_ops())) {
    for (const bool by_logarithm : {false, true}) {
      std::mt19937_64 random(1);
      const auto draw = [&](const Size& size) {
        const auto low = static_cast<double>(size.lowest);
        const auto high = static_cast<double>(size.highest);
        const double share = std::uniform_real_distribution()(random);
        return std::llround(by_logarithm ? low * std::pow(high / low, share)
                                         : low + share * (high - low));
      };
      std::set<std::string> sources;
      for (int i = 0; i < 200; ++i) {
        const IntList values = {draw(graph.sizes[0]), draw(graph.sizes[1])};
        sources.insert(
            generate(at_values(graph, values, builtin_ops()), {find_target("h100")}).source);
      }
      fmt::print("{}: {} variants for 200 {} shapes\n", graph.name, sources.size(),
                 by_logarithm ? "log-uniform" : "uniform");
    }
  }
}

/// Graphs with the same tensors, of which the first is the yardstick.
struct Contest {
  std::string name;
  std::vector<Graph> graphs;
  std::vector<Program> programs = {};
};

void compile_all(std::vector<Contest>& contests, const Target& target) {
  std::atomic<std::size_t> next = 0;
  std::vector<std::jthread> compilers;
  while (compilers.size() < std::thread::hardware_concurrency()) {
    compilers.emplace_back([&] {
      for (std::size_t i = next++; i < contests.size(); i = next++) {
        for (const Graph& graph : contests[i].graphs) {
          compile_program(contests[i].programs.emplace_back(generate(graph, {target})));
        }
      }
    });
  }
}

/// Prints each one's microseconds with a cold L2, and the geometric means of their ratios.
void time_contests(std::vector<Contest> contests, const Device& device) {
  DeviceBackend& backend = *DeviceAccess::backend(device);
  compile_all(contests, backend.info().target);
  ColdTimer timer(backend);
  std::vector<double> logarithms(contests.at(0).graphs.size());
  for (const auto& [name, graphs, programs] : contests) {
    std::vector<DeviceMemory> memory;
    std::vector<void*> pointers;
    // About 0.01 in every float type, and as an index, none.
    std::uint64_t number = 0x3c3c'3c3c'3c3c'3c3c;
    for (const Buffer& buffer : programs[0].buffers) {
      if (!buffer.is_argument()) continue;
      pointers.push_back(memory.emplace_back(backend, buffer.bytes()).get());
      backend.fill(pointers.back(), {DType::u8, 0x3c}, buffer.bytes(), nullptr);
      if (buffer.role == BufferRole::scalar) pointers.back() = &number;
    }
    fmt::print("{:36}", name);
    double first = 0;
    for (std::size_t i = 0; i < programs.size(); ++i) {
      const double us = timer.time(LoadedProgram(backend, programs[i]), pointers, 7).kernel_us;
      if (i == 0) first = us;
      logarithms[i] += std::log(us / first);
      fmt::print(" {:9.2f} ({} sizes)", us, graphs[i].sizes.size());
    }
    fmt::print("\n");
    std::fflush(stdout);
  }
  fmt::print("{:36}", "time over the first, geometric mean");
  for (const double sum : logarithms)
    fmt::print(" {:9.3f}{:10}", std::exp(sum / std::ssize(contests)), "");
  fmt::print("\n");
}

std::vector<Contest> sized_beside_fixed(const std::string& file) {
  std::vector<Contest> contests;
  for (const Graph& graph : parse_file(file, builtin_ops())) {
    const Graph leading = with_leading_size(graph);
    contests.push_back({graph.name, {graph, leading, with_reduced_size(leading)}});
  }
  return contests;
}

std::vector<Contest> invariant_beside_default() {
  std::vector<Contest> contests;
  for (const Graph& graph : parse_text(kRowKernels, builtin_ops())) {
    for (const std::int64_t columns : {1001, 1024, 4096, 4099, 5120, 32001, 32768}) {
      for (const std::int64_t rows : {1, 16, 256, 1024, 8192}) {
        const Graph fixed = bind_sizes(graph, IntList{rows, columns}, builtin_ops());
        contests.push_back({fmt::format("{} {} x {}", graph.name, rows, columns), {fixed, fixed}});
        contests.back().graphs[1].batch_invariant = true;
      }
    }
  }
  return contests;
}

void time_calls(const Device& device) {
  for (const Kernel& kernel : parse_kernels(kRowKernels, {{"rows", "7"}, {"cols", "1000"}})) {
    const LaunchCost cost = measure_launch_cost(kernel, device, {});
    fmt::print("{}: {:.2f} us a call with pointers, {:.2f} with DLPack tensors, {:.2f} bare\n",
               kernel.name(), cost.executable_us, cost.described_us, cost.bare_us);
  }
}

struct GraphCalls {
  SharedLibrary library{find_vendor_library(Dialect::cuda, "NVIDIA's driver", {"libcuda.so.1"})};
  int (*begin)(void* stream, int mode) = library.require("cuStreamBeginCapture_v2");
  int (*end)(void* stream, void** graph) = library.require("cuStreamEndCapture");
  int (*instantiate)(void** runnable, void* graph,
                     std::uint64_t) = library.require("cuGraphInstantiateWithFlags");
  int (*launch)(void* runnable, void* stream) = library.require("cuGraphLaunch");
  int (*destroy)(void* graph) = library.require("cuGraphDestroy");
  int (*destroy_runnable)(void* runnable) = library.require("cuGraphExecDestroy");
};

/// Captures a sum with scratch on a fresh stream in the global mode, and drops its executable
/// before the capture ends. With no workspace, its variant is also compiled during the capture.
bool replays(const Device& device, const std::string& schedule, bool has_workspace) {
  constexpr std::int64_t kLength = 1'000'003;
  const GraphCalls cuda;
  const Kernel kernel =
      parse_kernels("size n = 4096\nkernel k(x: f32[n]) {\ny = sum(x)\nreturn y\n}")[0];
  std::optional<Executable> sum = Executable::compile(kernel, device, {.schedule = schedule});
  const DeviceBuffer x = device.allocate(kLength * sizeof(float));
  const DeviceBuffer y = device.allocate(sizeof(float));
  const std::vector<char> rubbish(has_workspace ? sum->workspace_bytes({kLength}) : 1, 0x5a);
  const DeviceBuffer workspace = device.upload(rubbish.data(), rubbish.size());
  const DeviceStream stream = device.create_stream();

  void* graph = nullptr;
  void* runnable = nullptr;
  if (cuda.begin(stream.handle(), 0) != 0) return false;
  const std::initializer_list<LaunchArgument> arguments = {x.data(), y.data(), kLength};
  has_workspace ? sum->launch(arguments, {workspace.data(), workspace.bytes()}, stream.handle())
                : sum->launch(arguments, stream.handle());
  sum.reset();
  if (cuda.end(stream.handle(), &graph) != 0 || cuda.instantiate(&runnable, graph, 0) != 0)
    return false;
  bool is_right = cuda.destroy(graph) == 0;
  for (const float value : {1.0F, 2.0F, 3.0F}) {
    // An allocation frees whatever nothing holds any more.
    const DeviceBuffer other = device.allocate(1 << 20);
    x.upload(std::vector(kLength, value).data(), x.bytes());
    is_right &= cuda.launch(runnable, stream.handle()) == 0;
    stream.synchronize();
    float total = 0;
    y.download(&total, sizeof total);
    is_right &= total == value * kLength;
  }
  return cuda.destroy_runnable(runnable) == 0 && is_right;
}

/// Work that is still queued when its executable is dropped, and then freed, must finish.
bool outlives_its_executable(const Device& device) {
  constexpr std::int64_t kLength = 1 << 24;
  const Kernel kernel =
      parse_kernels("size n = 1 << 24\nkernel k(x: f32[n]) {\ny = sum(x)\nreturn y\n}")[0];
  const DeviceBuffer x = device.upload(std::vector(kLength, 1.0F).data(), kLength * sizeof(float));
  const std::array<float, 4> zeros = {};
  const DeviceBuffer early = device.allocate(sizeof zeros);
  const DeviceBuffer last = device.upload(zeros.data(), sizeof zeros);
  const DeviceStream stream = device.create_stream();
  {
    const Executable sum = Executable::compile(kernel, device);
    for (int i = 400; i-- > 0;)
      sum.launch({x.data(), (i == 0 ? last : early).data(), kLength}, stream.handle());
  }
  const DeviceBuffer other = device.allocate(1 << 20);
  stream.synchronize();
  float total = 0;
  last.download(&total, sizeof total);
  return total == kLength;
}

bool check_capture(const Device& device) {
  bool all = true;
  const auto report = [&](const std::string& what, bool passed) {
    fmt::print("{} {}\n", passed ? "PASS" : "FAIL", what);
    all &= passed;
  };
  for (const std::string schedule : {"split=32,finish=ticket", "split=32,finish=launch"}) {
    report(schedule + " in a workspace", replays(device, schedule, true));
    report(schedule + " with none", replays(device, schedule, false));
  }
  report("queued work after a drop", outlives_its_executable(device));
  return all;
}

int run(const std::string& command, const std::string& file) {
  if (command == "variants") {
    count_variants();
  } else if (command == "print") {
    for (Contest& contest : sized_beside_fixed(file)) {
      Graph& graph = contest.graphs.back();
      std::string text = to_string(graph);
      for (const Size& size : graph.sizes) {
        text = std::regex_replace(text, std::regex("\\b" + size.name + "\\b"),
                                  graph.name + "_" + size.name);
      }
      fmt::print("{}\n", text);
    }
  } else if (command == "time") {
    time_contests(sized_beside_fixed(file), Device::open("cuda"));
  } else if (command == "invariant") {
    time_contests(invariant_beside_default(), Device::open("cuda"));
  } else if (command == "calls") {
    time_calls(Device::open("cuda"));
  } else if (command == "capture") {
    return check_capture(Device::open("cuda")) ? 0 : 1;
  } else {
    throw InputError("usage: sizes variants|invariant|calls|capture, or sizes print|time FILE.kw");
  }
  return 0;
}

}  // namespace
}  // namespace kw

int main(int count, char** words) {
  try {
    return kw::run(count > 1 ? words[1] : "", count > 2 ? words[2] : "");
  } catch (const std::exception& error) {
    fmt::print(stderr, "error: {}\n", error.what());
    return 2;
  }
}
