#include "tests/end_to_end/mutation/behaviour.h"

#include <algorithm>
#include <cmath>
#include <random>

#include "ir/dtype.h"
#include "kernwright/error.h"
#include "runtime/device/handles.h"
#include "runtime/launch/loaded_program.h"

namespace kw::test {
namespace {

/// A trial draws a scale, a shift, and a share of elements that all hold one odd value.
HostTensor draw_input(const Graph& graph, const Input& input, int trial, std::mt19937_64& random) {
  constexpr double kShifts[] = {0, 0, 3, -3, 1000};
  constexpr double kOddValues[] = {NAN, INFINITY, -INFINITY, 0, 50, -50};
  constexpr double kOddShares[] = {0, 0, 0.0003, 0.003, 0.05, 0.999, 1};
  const auto pick = [&](const auto& list) { return list[random() % std::size(list)]; };
  const auto uniform = [&] { return std::ldexp(random() >> 11, -53); };

  HostTensor tensor(graph, input);
  std::ranges::fill(tensor.bytes(), std::byte{0x11});
  const DType dtype = tensor.dtype();
  const int exponents = is_float(dtype) ? 10 : 8 * size_of(dtype);
  const double scale = trial % 2 == 0 ? 2 : std::ldexp(1, static_cast<int>(random() % exponents));
  const double shift = pick(kShifts);
  const double odd_value = pick(kOddValues);
  const double odd_share = trial < 4 ? 0 : pick(kOddShares);
  for (std::int64_t i = 0; i < tensor.size(); ++i) {
    double value = (2 * uniform() - 1 + shift) * scale;
    if (dtype == DType::boolean) value = value > 0 ? 1 : 0;
    tensor.set(i, Scalar::from_double(dtype, uniform() < odd_share ? odd_value : value));
  }
  return tensor;
}

/// In allocations of just the tensors' sizes, so that a stray access faults.
std::vector<HostTensor> run(const Graph& graph, const LoadedProgram& loaded,
                            std::span<const HostTensor> inputs) {
  DeviceBackend& device = loaded.device();
  std::vector<HostTensor> outputs;
  for (const Output& output : graph.outputs) {
    std::ranges::fill(outputs.emplace_back(graph.nodes[output.node].type).bytes(), std::byte{0x5a});
  }
  std::vector<DeviceMemory> memory;
  std::vector<void*> pointers;
  for (const std::span<const HostTensor> tensors : {inputs, std::span<const HostTensor>(outputs)}) {
    for (const HostTensor& tensor : tensors) {
      pointers.push_back(memory.emplace_back(device, tensor.bytes().size()).get());
      device.upload(pointers.back(), tensor.bytes().data(), tensor.bytes().size());
    }
  }
  loaded.launch(pointers);
  device.synchronize(nullptr);
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    const std::span<std::byte> bytes = outputs[i].bytes();
    device.download(bytes.data(), pointers[inputs.size() + i], bytes.size());
  }
  return outputs;
}

bool same_values(const HostTensor& a, const HostTensor& b) {
  if (std::ranges::equal(a.bytes(), b.bytes())) return true;
  if (!is_float(a.dtype())) return false;
  for (std::int64_t i = 0; i < a.size(); ++i) {
    const double x = a.get(i).to_double();
    const double y = b.get(i).to_double();
    if (x != y && !(std::isnan(x) && std::isnan(y))) return false;
  }
  return true;
}

}  // namespace

Behaviour::Behaviour(const Graph& graph, const Program& original, DeviceBackend& device, int trials)
    : graph_(graph), device_(device) {
  const LoadedProgram loaded(device, original);
  std::mt19937_64 random(1);
  for (int trial = 0; trial < trials; ++trial) {
    Tensors& inputs = inputs_.emplace_back();
    for (const Input& input : graph.inputs)
      inputs.push_back(draw_input(graph, input, trial, random));
    outputs_.push_back(run(graph, loaded, inputs));
  }
}

bool Behaviour::differs(const Program& mutant) const {
  const LoadedProgram loaded(device_, mutant);
  try {
    for (std::size_t trial = 0; trial < inputs_.size(); ++trial) {
      if (!std::ranges::equal(run(graph_, loaded, inputs_[trial]), outputs_[trial], same_values)) {
        return true;
      }
    }
  } catch (const ExecutionError&) {
    return true;
  }
  return false;
}

}  // namespace kw::test
