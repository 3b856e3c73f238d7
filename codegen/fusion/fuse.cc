// Fusion: from a graph without composites to groups, each of which one launch can compute.
//
// Each output is a root, and is traced back to the inputs (trace.cc). Where that fails the graph is
// cut: the node goes through scratch and becomes a root itself. The roots are then sorted into
// levels by what they load, and those of one level are merged where that saves a load (merge.cc). A
// root may also join the one group of the level before that it waits for, as the sum of a softmax
// joins its maximum.

#include "codegen/fusion/fuse.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <optional>
#include <ranges>
#include <set>
#include <utility>

#include "codegen/fusion/factor.h"
#include "codegen/fusion/formula.h"
#include "codegen/fusion/merge.h"
#include "codegen/fusion/reductions.h"
#include "codegen/fusion/scratch.h"
#include "codegen/fusion/tables.h"
#include "codegen/fusion/trace.h"
#include "codegen/fusion/verify.h"
#include "ir/dtype.h"
#include "ir/in_place.h"
#include "ir/signature.h"
#include "support/arithmetic.h"
#include "support/check.h"

namespace kw {
namespace {

/// How many earlier groups a root is offered to, which keeps fusion linear in the graph's size.
constexpr int kMergeCandidates = 16;
/// The most terms of a reduction that is written out: where it would be cut, and anywhere.
constexpr std::int64_t kLongestNested = 64;
constexpr std::int64_t kLongestUnrolled = 16;
constexpr std::int64_t kMostRepeats = 8;

std::int64_t longest_unrolled(const Graph& graph) {
  return std::clamp(largest_window(graph), kLongestUnrolled, kLongestNested);
}

class Fuser {
 public:
  Fuser(const Graph& graph, Fusion fusion)
      : source_(graph),
        buffers_(argument_buffers(graph)),
        candidates_(fusion == Fusion::separate ? 0 : kMergeCandidates),
        joins_passes_(fusion != Fusion::staged) {
    source_.may_reduce_across_rows = fusion >= Fusion::merged && !graph.batch_invariant;
    if (fusion >= Fusion::nested) {
      source_.longest_nested = kLongestNested;
      source_.most_repeats = kMostRepeats;
    }
    if (fusion >= Fusion::unrolled) source_.longest_unrolled = longest_unrolled(graph);
    for (BufferId buffer = 0; buffer < graph.inputs.size(); ++buffer) {
      const Input& input = graph.inputs[buffer];
      auto [strides, offset] = layout_of(graph, input);
      source_.stored[input.node] = {buffer, {std::move(strides), offset}, input.by_value};
    }
    const std::vector<std::size_t> places = output_buffers(graph);
    for (std::size_t i = 0; i < places.size(); ++i) {
      const Output& output = graph.outputs[i];
      auto buffer = static_cast<BufferId>(places[i]);
      const Buffer place = buffers_[buffer];
      if (place.elements == 0) continue;
      if (is_strided(graph, output)) {
        fail_at(graph.nodes[graph.inputs[*output.into].node].location,
                fmt::format("generated code cannot write '{}' into '{}', which has strides or an "
                            "offset; return a new tensor",
                            output.name, place.name));
      }
      if (output.into && !graph.nodes[output.node].is(OpCode::index_set)) {
        overwrites_.push_back(
            {scratch_.add("new_" + place.name, place.dtype, place.extent()), buffer});
        buffer = overwrites_.back().scratch;
      }
      roots_[output.node].push_back(buffer);
    }
    for (NodeId id = 0; id < graph.nodes.size(); ++id) {
      const Node& node = graph.nodes[id];
      if (node.is(OpCode::index_set) || node.op->kind == OpKind::selection || is_in_memory(node))
        give_storage(id);
    }
    for (const NodeId id : find_tables(source_))
      store({id, "it is costly, and is broadcast many times over"});
  }

  FusedGraph run() && {
    std::vector<FramedGroup> singles;
    // A cut that one root asks for changes what the roots before it load.
    std::size_t stored_before = 0;
    do {
      stored_before = source_.stored.size();
      singles.clear();
      for (const auto& [node, buffers] : roots_) singles.push_back(trace_root(node, buffers));
    } while (source_.stored.size() != stored_before);

    // Groups of one level do not depend on each other, so merging them cannot make a cycle.
    std::vector<std::vector<FramedGroup>> levels;
    // The level of the group that stores each buffer, and its place there.
    std::map<BufferId, std::pair<std::size_t, std::size_t>> stored_by;
    for (FramedGroup& single : std::views::reverse(singles)) {
      std::map<std::size_t, std::set<std::size_t>> producers;
      for (const Value::Load& load : single.group.all<Value::Load>()) {
        if (const auto found = stored_by.find(load.buffer); found != stored_by.end())
          producers[found->second.first].insert(found->second.second);
      }
      const std::vector<Store> stores = single.group.stores;
      std::size_t level = producers.empty() ? 0 : producers.rbegin()->first;
      std::size_t place = 0;
      if (!producers.empty() && join_producer(levels[level], single, producers[level])) {
        place = *producers[level].begin();
      } else {
        if (!producers.empty()) ++level;
        levels.resize(std::max(levels.size(), level + 1));
        place = join(levels[level], std::move(single));
      }
      for (const Store& store : stores) stored_by[store.buffer] = {level, place};
    }

    FusedGraph fused{.buffers = std::move(buffers_), .overwrites = std::move(overwrites_)};
    fused.depth = ceil_log2(source_.longest_nested);
    fused.reduced = reduced_buffers();
    fused.has_joined_pass = has_joined_pass_;
    fused.is_batch_invariant = source_.graph.batch_invariant;
    for (auto& level : levels) {
      for (auto& [frame, group] : level) {
        for (const Root& root : frame.roots) {
          if (reasons_.contains(root.node)) group.notes.push_back(reasons_[root.node]);
        }
        for (const Store& store : group.stores) {
          if (!adds_atomically(store, group)) continue;
          fused.groups.push_back(clearing_of({store.buffer}, fused.buffers[store.buffer],
                                             "clears what a later launch adds to"));
        }
        fused.groups.push_back(std::move(group));
      }
    }
    verify_groups(fused.groups, fused.buffers);
    return fused;
  }

 private:
  /// Integers do not count: those of a scatter come from sums that the user never wrote.
  std::set<BufferId> reduced_buffers() const {
    std::vector<bool> is_reduced;
    for (const Node& node : source_.graph.nodes) {
      const auto follows = [&](NodeId operand) -> bool { return is_reduced[operand]; };
      is_reduced.push_back(
          is_float(node.type.dtype) &&
          (node.op->kind == OpKind::reduction || std::ranges::any_of(node.operands, follows)));
    }
    std::set<BufferId> reduced;
    for (const auto& [node, storage] : source_.stored) {
      if (is_reduced[node]) reduced.insert(storage.buffer);
    }
    return reduced;
  }

  FramedGroup trace_root(NodeId node, const std::vector<BufferId>& buffers) {
    while (true) {
      Frame frame = frame_of(source_.graph, node, buffers);
      auto outcome = trace(source_, frame);
      if (auto* group = std::get_if<Group>(&outcome)) return {std::move(frame), std::move(*group)};
      const Cut& cut = std::get<Cut>(outcome);
      check(cut.node != node, "a root can be computed once its operands are stored");
      store(cut);
    }
  }

  BufferId give_storage(NodeId id) {
    const Node& node = source_.graph.nodes[id];
    std::vector<BufferId>& buffers = roots_[id];
    if (buffers.empty()) {
      const std::string name = node.name.empty() ? std::string(node.op->name) : node.name;
      buffers.push_back(scratch_.add(name, node.type.dtype, product_of(node.extents())));
    }
    const Storage storage{buffers[0], {row_major_strides(node.extents())}};
    check(source_.stored.emplace(id, storage).second, "a node is cut only once");
    return buffers[0];
  }

  void store(const Cut& cut) {
    const BufferId buffer = give_storage(cut.node);
    reasons_[cut.node] = fmt::format("cut after {}: {}", buffers_[buffer].name, cut.reason);
  }

  /// Merges it into the group of this level whose stores it loads, if there is just one.
  bool join_producer(std::vector<FramedGroup>& level, const FramedGroup& single,
                     const std::set<std::size_t>& producers) {
    if (candidates_ == 0 || producers.size() != 1) return false;
    FramedGroup& producer = level[*producers.begin()];
    // The results of a `top_k` can only be stored. What uses them is chained (schedule/chain.h).
    const auto selects = [](const Value::State& state) { return state.reducer.k != 0; };
    if (std::ranges::any_of(producer.group.all<Value::State>(), selects)) return false;
    const bool is_pass =
        producer.group.columns() != 1 && single.group.rows() * single.group.columns() ==
                                             producer.group.rows() * producer.group.columns();
    if (is_pass && !joins_passes_) return false;
    std::optional<FramedGroup> merged = merge(source_, producer, single);
    // What is gathered from memory cannot be computed in its place.
    if (!merged ||
        std::ranges::any_of(merged->group.all<Value::Load>(), [&](const Value::Load& load) {
          return std::ranges::count(merged->group.stores, load.buffer, &Store::buffer) != 0;
        })) {
      return false;
    }
    producer = std::move(*merged);
    has_joined_pass_ |= is_pass;
    return true;
  }

  /// Returns its place in the level.
  std::size_t join(std::vector<FramedGroup>& level, FramedGroup single) const {
    for (FramedGroup& other : level | std::views::reverse | std::views::take(candidates_)) {
      if (std::optional<FramedGroup> merged = merge(source_, other, single)) {
        other = std::move(*merged);
        return &other - level.data();
      }
    }
    if (!level.empty() && candidates_ > 0) {
      single.group.notes.emplace_back("it shares no input and space with an earlier launch");
    }
    level.push_back(std::move(single));
    return level.size() - 1;
  }

  CutGraph source_;
  std::vector<Buffer> buffers_;
  Scratch scratch_{buffers_};
  int candidates_;
  bool joins_passes_;
  bool has_joined_pass_ = false;
  std::vector<Overwrite> overwrites_;
  /// Last node first, so that a sweep also visits the roots that it adds.
  std::map<NodeId, std::vector<BufferId>, std::greater<>> roots_;
  std::map<NodeId, std::string> reasons_;
};

}  // namespace

std::int64_t largest_window(const Graph& graph) {
  std::vector<std::int64_t> volumes;
  volumes.reserve(graph.nodes.size());
  for (const Node& node : graph.nodes) {
    volumes.push_back(
        node.is(OpCode::windows) ? volumes[node.operands[0]] * node.extents().back().hint() : 1);
  }
  return volumes.empty() ? 1 : std::ranges::max(volumes);
}

FusedGraph fuse(const Graph& graph, Fusion fusion) {
  if (fusion == Fusion::factored) return Fuser(factor_reductions(graph), fusion).run();
  return Fuser(graph, fusion).run();
}

std::vector<Fusion> other_fusions(const Graph& graph, const FusedGraph& merged) {
  std::vector<Fusion> others;
  if (graph.batch_invariant) return others;
  if (std::ranges::any_of(merged.groups, [](const Group& g) { return g.stores.size() > 1; })) {
    others.push_back(Fusion::separate);
  }
  if (std::ranges::any_of(merged.groups, [](const Group& group) {
        return std::ranges::any_of(group.all<Value::State>(), &Value::State::across_rows);
      })) {
    others.push_back(Fusion::rows);
  }
  if (merged.groups.size() > 1 && merged.has_joined_pass) others.push_back(Fusion::staged);
  if (merged.groups.size() > 1 && can_factor_reductions(graph)) others.push_back(Fusion::factored);
  if (merged.groups.size() > 1) others.push_back(Fusion::nested);
  const std::int64_t longest = longest_unrolled(graph);
  if (std::ranges::any_of(graph.nodes,
                          [&](const Node& node) { return can_unroll(graph, node, longest); }))
    others.push_back(Fusion::unrolled);
  return others;
}

}  // namespace kw
