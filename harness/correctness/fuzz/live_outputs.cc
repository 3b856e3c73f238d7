#include "harness/correctness/fuzz/live_outputs.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "harness/oracle/inputs/constants.h"
#include "harness/oracle/inputs/families.h"
#include "harness/oracle/reference/reference.h"

namespace kw {

std::optional<Graph> with_live_outputs(Graph graph) {
  // Those that are constant by their form alone stay, since `verify` knows them for what they are.
  std::vector<bool> is_kept = find_constant_outputs(graph);
  std::vector<HostTensor> inputs = allocate_inputs(graph);
  std::vector<HostTensor> first;
  for (const InputFamily& family : input_families(graph)) {
    if (std::ranges::count(is_kept, false) == 0) break;
    family.fill(inputs, 0, 0);
    std::vector<HostTensor> outputs = evaluate_reference(graph, inputs);
    for (std::size_t i = 0; i < first.size(); ++i) {
      if (!std::ranges::equal(first[i].bytes(), outputs[i].bytes())) is_kept[i] = true;
    }
    if (first.empty()) first = std::move(outputs);
  }
  std::size_t next = 0;
  std::erase_if(graph.outputs, [&](const Output&) { return !is_kept[next++]; });
  return graph.outputs.empty() ? std::nullopt : std::optional(std::move(graph));
}

}  // namespace kw
