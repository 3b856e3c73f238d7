#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "ir/graph.h"

namespace kw {

/// A call's tensor, as its caller describes it.
struct SeenTensor {
  /// Empty for a bare pointer.
  std::optional<std::span<const std::int64_t>> shape = {};
  /// Null if they are not given.
  const std::int64_t* strides = nullptr;
};

/// Finds the values of a graph's sizes from the shapes and strides of its tensors.
class SizeSolver {
 public:
  /// A file holds only a tensor's values, so there strides tell nothing.
  SizeSolver(const Graph& graph, bool by_strides);

  /// `tensors` are the inputs, and then any of the outputs that are not written in place. The first
  /// that tells a size decides it, and the caller checks the rest. Empty if none does.
  std::optional<std::int64_t> solve(std::size_t size, std::span<const SeenTensor> tensors) const;

  /// Whether a tensor's shape or layout depends on it.
  bool shapes_tensors(std::size_t size) const { return shapes_tensors_[size]; }

 private:
  /// An extent or a stride that is `scale * size / multiple + offset`.
  struct Clue {
    std::size_t tensor;
    std::size_t rank;
    std::size_t axis;
    bool is_stride;
    std::int64_t scale;
    std::int64_t offset;
    std::int64_t multiple;
  };

  std::vector<std::vector<Clue>> clues_;
  std::vector<bool> shapes_tensors_;
};

}  // namespace kw
