#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <variant>
#include <vector>

#include "emulator/libraries/machine/modules.h"

// What a stream or a graph's node can be given to do.
namespace kw::libraries {

struct KernelLaunch {
  Function* function = nullptr;
  LaunchShape shape;
  /// The bytes of each.
  std::vector<std::vector<std::byte>> arguments = {};

  std::vector<void*> pointers() const {
    std::vector<void*> all;
    all.reserve(arguments.size());
    for (const auto& argument : arguments) all.push_back(const_cast<std::byte*>(argument.data()));
    return all;
  }
};

/// Where the rows of a copy or a fill lie.
struct Rows {
  std::byte* start = nullptr;
  std::uint64_t pitch = 0;
  std::uint64_t slice_pitch = 0;
};

struct Extent {
  /// In bytes.
  std::uint64_t width = 0;
  std::uint64_t height = 1;
  std::uint64_t depth = 1;

  bool empty() const { return width == 0 || height == 0 || depth == 0; }
};

/// A copy, or with no `from`, a fill.
struct Transfer {
  Rows to;
  Rows from = {};
  Extent extent;
  std::uint64_t pattern = 0;
  std::uint32_t pattern_bytes = 1;
  const Origin* origin = nullptr;
};

struct HostCall {
  std::function<void()> function;
};

/// A stream-ordered allocation, or the end of one.
struct Lifetime {
  AllocationPtr allocation;
  bool begins = true;
};

struct Graph;
struct Node;

/// A stream capture that is under way.
struct Capture {
  Graph* graph = nullptr;
  std::uint64_t id = 0;
  bool is_invalid = false;
  /// Whether it forbids the calls that a graph cannot hold, and on which threads.
  bool is_relaxed = false;
  bool is_global = false;
  const void* thread = nullptr;
};

struct Event {
  unsigned flags = 0;
  Clock clock = {};
  /// By the host's clock. None until it is recorded.
  std::optional<double> milliseconds = {};
  /// Where it was last recorded, if that was in a capture.
  std::weak_ptr<Capture> capture = {};
  std::vector<Node*> nodes = {};
};

struct EventUse {
  std::shared_ptr<Event> event;
  bool records = true;
};

struct ChildGraph {
  std::shared_ptr<Graph> graph;
};

using Work =
    std::variant<std::monostate, KernelLaunch, Transfer, HostCall, Lifetime, EventUse, ChildGraph>;

struct Node {
  Work work;
  std::vector<Node*> dependencies = {};
  /// The node that this is a copy of.
  const Node* original = nullptr;
  /// In a graph that can be launched.
  Lane lane = 0;
};

struct Graph {
  std::vector<std::unique_ptr<Node>> nodes;
  /// Launches of one graph follow each other.
  Clock last_launch = {};
};

/// A copy in which each node follows its dependencies, and each chain has a lane. Refuses a cycle.
Graph instantiate(const Graph& graph, Timeline& timeline);

}  // namespace kw::libraries
