#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <variant>
#include <vector>

#include "harness/oracle/reference/elementwise.h"
#include "harness/oracle/reference/tile_reader.h"

namespace kw::reference {

/// Computes any window of one node from the nodes that are in memory, through elementwise ops.
class TileProgram {
 public:
  /// `views` has an entry for each node, set if it is in memory. With no `model`, only values are
  /// computed.
  TileProgram(const Graph& graph, std::span<const std::optional<View>> views,
              const ErrorModel* model, NodeId root, const IntList& column_axes);

  /// Whether every tile will be.
  bool exact() const { return exact_; }

  /// Widens the results from here on.
  void tolerate(const Tolerance& tolerance);

  /// Gives a window's tile, which is valid until the next call.
  using Evaluate = std::function<Tile(const Window&)>;
  /// Calls `task(index, evaluate)` for each index below `tasks`, on every core.
  void run(std::int64_t tasks,
           const std::function<void(std::int64_t, const Evaluate&)>& task) const;

 private:
  struct Step {
    std::variant<Elementwise, TileReader> action;
    /// Slots, which steps reuse once their tile is no longer needed.
    std::vector<std::size_t> operands;
    std::size_t result = 0;
    bool flushes = false;
  };

  Tile evaluate(const Window& window, TileStorage* storage, std::span<Tile> tiles) const;

  std::vector<Step> steps_;
  std::size_t slots_ = 0;
  bool exact_ = true;
  std::optional<Tolerance> tolerance_;
};

}  // namespace kw::reference
