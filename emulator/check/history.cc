#include "emulator/check/history.h"

#include <algorithm>

namespace kw::emulator {

/// Neighbouring threads mostly make the same nodes, one after the other.
Past History::intern(const Node& node) {
  constexpr std::size_t kRecent = 4;
  for (std::size_t back = 1; back <= kRecent && back < nodes_.size(); ++back) {
    if (nodes_[nodes_.size() - back] == node) return nodes_.size() - back;
  }
  nodes_.push_back(node);
  return nodes_.size() - 1;
}

Past History::add(ThreadId thread, const Times& times, Past earlier) {
  Node node{thread, times, std::max(std::ranges::max(times), nodes_[earlier].latest), {earlier}};
  // Leave out the inner levels that say nothing more than an outer one.
  for (std::size_t level = 0; level + 1 < kLevels; ++level) {
    if (times[level] > *std::max_element(times.begin() + level + 1, times.end())) break;
    node.times[level] = 0;
    node.thread -= node.thread % sizes_[level + 1];
  }
  return intern(node);
}

Past History::join(Past a, Past b) {
  if (a > b) std::swap(a, b);
  if (a == 0 || a == b || std::ranges::count(nodes_[b].parents, a) != 0) return b;
  return intern({.latest = std::max(nodes_[a].latest, nodes_[b].latest), .parents = {a, b}});
}

bool History::holds(Past past, ThreadId thread, Time time) {
  if (nodes_[past].latest <= time) return false;
  Expansion& expansion = expansion_of(past);
  for (;;) {
    for (std::size_t level = 0; level < kLevels; ++level) {
      const auto found = expansion.groups.find(group(thread, level));
      if (found != expansion.groups.end() && time < found->second) return true;
    }
    if (expansion.open.empty() || expansion.open.top().first <= time) return false;
    expand_next(expansion);
  }
}

History::Expansion& History::expansion_of(Past root) {
  for (Expansion& expansion : expansions_) {
    if (expansion.root == root) return expansion;
  }
  Expansion& expansion = expansions_[next_expansion_++ % expansions_.size()];
  expansion = {.root = root};
  expansion.open.emplace(nodes_[root].latest, root);
  return expansion;
}

void History::expand_next(Expansion& expansion) const {
  const Node& node = nodes_[expansion.open.top().second];
  expansion.open.pop();
  for (std::size_t level = 0; level < kLevels; ++level) {
    if (node.times[level] == 0) continue;
    Time& known = expansion.groups[group(node.thread, level)];
    known = std::max(known, node.times[level]);
  }
  for (const Past parent : node.parents) {
    if (parent == 0) continue;
    // Parents are older than their children, so this counts back from the root.
    const std::size_t age = expansion.root - parent;
    if (age >= expansion.reached.size()) expansion.reached.resize(2 * age);
    if (expansion.reached[age]) continue;
    expansion.reached[age] = true;
    expansion.open.emplace(nodes_[parent].latest, parent);
  }
}

}  // namespace kw::emulator
