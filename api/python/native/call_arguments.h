#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "api/python/native/compiled_kernel.h"

namespace kw::python {

/// An input, or an output that is not in place.
struct Operand {
  /// Empty for a number, and for an output that is still to be made.
  TensorView view;
  /// What the caller gave, if `view` is a copy that must be written back.
  nb::object original;
  /// For a tensor on the host.
  std::optional<DeviceBuffer> buffer;
  bool is_new = false;
};

/// What a caller has passed.
struct CallArguments {
  /// Throws InputError for a wrong count, and for a number or a tensor in the other's place.
  CallArguments(const CompiledKernel& kernel, const nb::tuple& inputs, nb::handle out);

  /// All that decides whether the tensors fit, but for overlaps.
  Signature signature() const;
  bool has_signature(const Signature& signature) const;

  std::vector<Operand> operands;
  /// One for each operand, null unless it is a number; and then any sizes.
  std::vector<LaunchArgument> values;

 private:
  void read_inputs(const CompiledKernel& kernel, const nb::tuple& inputs);
  void read_outputs(const CompiledKernel& kernel, nb::handle out);
  template <class Take>
  bool visit_signature(Take take) const;
};

}  // namespace kw::python
