#pragma once

#include <cstdint>
#include <string>
#include <unordered_set>
#include <vector>

#include "codegen/fusion/group.h"

namespace kw {

/// Adds scratch to a list of buffers, to which nothing else may add meanwhile.
class Scratch {
 public:
  explicit Scratch(std::vector<Buffer>& buffers);
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;

  /// The buffer gets a name that no other has.
  BufferId add(const std::string& name, DType dtype, const Extent& elements,
               BufferRole role = BufferRole::scratch);
  /// Removes the buffers after the first `count`, and returns them.
  std::vector<Buffer> take_after(std::size_t count);
  const std::vector<Buffer>& buffers() const { return buffers_; }

 private:
  std::vector<Buffer>& buffers_;
  std::unordered_set<std::string> names_;
};

}  // namespace kw
