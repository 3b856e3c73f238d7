#pragma once

#include <vector>

#include "harness/oracle/reference/host_tensor.h"
#include "ir/program.h"
#include "runtime/device/device_backend.h"

namespace kw::test {

/// What a program outputs on many inputs. It judges whether a mutant behaves differently without
/// any part of `verify`: no family, reference, bound, guard zone or checker.
class Behaviour {
 public:
  Behaviour(const Graph& graph, const Program& original, DeviceBackend& device, int trials);

  /// Whether `mutant` faults, or gives another value for any element. All NaNs are alike, and so
  /// are the two zeros. Throws InputError if it does not compile.
  bool differs(const Program& mutant) const;

 private:
  using Tensors = std::vector<HostTensor>;

  const Graph& graph_;
  DeviceBackend& device_;
  std::vector<Tensors> inputs_;
  std::vector<Tensors> outputs_;
};

}  // namespace kw::test
