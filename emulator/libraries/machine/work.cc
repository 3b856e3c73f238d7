#include "emulator/libraries/machine/work.h"

#include <map>
#include <set>

#include "emulator/libraries/machine/refusal.h"

namespace kw::libraries {

Graph instantiate(const Graph& graph, Timeline& timeline) {
  Graph copy;
  std::map<const Node*, Node*> copies;
  std::set<const Node*> continued;
  const auto is_copied = [&](const Node* node) { return copies.contains(node); };
  // A captured graph is in order already, and takes one round.
  while (copies.size() != graph.nodes.size()) {
    const std::size_t before = copies.size();
    for (const auto& node : graph.nodes) {
      if (is_copied(node.get()) || !std::ranges::all_of(node->dependencies, is_copied)) continue;
      auto next = std::make_unique<Node>(Node{.work = node->work, .original = node.get()});
      for (const Node* dependency : node->dependencies) {
        next->dependencies.push_back(copies.at(dependency));
        if (next->lane == 0 && continued.insert(dependency).second)
          next->lane = copies.at(dependency)->lane;
      }
      if (next->lane == 0) next->lane = timeline.add_lane();
      if (auto* child = std::get_if<ChildGraph>(&next->work))
        child->graph = std::make_shared<Graph>(instantiate(*child->graph, timeline));
      copies[node.get()] = copy.nodes.emplace_back(std::move(next)).get();
    }
    require(copies.size() != before);
  }
  return copy;
}

}  // namespace kw::libraries
