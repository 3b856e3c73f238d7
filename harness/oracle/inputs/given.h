#pragma once

#include <algorithm>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "harness/oracle/reference/host_tensor.h"

namespace kw {

/// The tensors that a user has supplied, which are the same in every round. Cheap to copy.
class GivenInputs {
 public:
  GivenInputs() = default;
  /// One entry for each input of the graph.
  explicit GivenInputs(std::vector<std::optional<HostTensor>> tensors)
      : tensors_(
            std::make_shared<const std::vector<std::optional<HostTensor>>>(std::move(tensors))) {}

  bool has(std::size_t input) const { return tensors_ && (*tensors_)[input].has_value(); }

  void place(std::span<HostTensor> inputs) const {
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      if (has(i)) std::ranges::copy((*tensors_)[i]->bytes(), inputs[i].bytes().begin());
    }
  }

 private:
  std::shared_ptr<const std::vector<std::optional<HostTensor>>> tensors_;
};

}  // namespace kw
