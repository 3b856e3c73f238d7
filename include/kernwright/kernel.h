#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "kernwright/error.h"
#include "kernwright/extent.h"
#include "kernwright/types.h"

namespace kw {

struct Graph;

/// An input or output. Element (i, j, ...) is at `offset + i * strides[0] + j * strides[1] + ...`
/// in its buffer, counted in elements. Outputs are contiguous.
struct TensorSpec {
  std::string name;
  TensorType type;
  std::vector<std::int64_t> strides;
  std::int64_t offset = 0;
  /// The elements that its buffer must hold, with the offset and any gaps.
  std::int64_t storage_elements = 0;
  /// An input that is a number in the call, and not a tensor on the device.
  bool by_value = false;
  /// For an output that is written over an input, the index of that input.
  std::optional<std::size_t> into = {};

  bool operator==(const TensorSpec&) const = default;
};

/// What a kernel computes, from `.kw` text or a Builder. Immutable, cheap to copy, and safe to
/// share between threads.
class Kernel {
 public:
  /// Internal: Graph is not part of the public interface.
  explicit Kernel(std::shared_ptr<const Graph> graph);

  const std::string& name() const;
  /// With each size at its `value`.
  std::vector<TensorSpec> inputs() const;
  std::vector<TensorSpec> outputs() const;

  /// Those that it depends on, in the order that they first appear.
  const std::vector<Size>& sizes() const;
  /// The same kernel with another `value` for each size, as for the shapes of a call's outputs.
  /// Throws InputError for a value outside its range.
  Kernel at(const std::vector<std::int64_t>& sizes) const;

  /// Internal: Graph is not part of the public interface.
  const Graph& graph() const { return *graph_; }

 private:
  std::shared_ptr<const Graph> graph_;
};

/// `.kw` text that parses back to the same kernel.
std::string to_string(const Kernel& kernel);

/// Values for `param` and `size` statements, such as {{"rows", "64"}, {"T", "bf16"}}.
using Params = std::vector<std::pair<std::string, std::string>>;

/// The kernels of `.kw` text, in order. A mistake, or a param that the text does not declare,
/// throws InputError.
std::vector<Kernel> parse_kernels(std::string text, const Params& params = {});
/// The same for a file.
std::vector<Kernel> load_kernels(const std::string& path, const Params& params = {});

}  // namespace kw
