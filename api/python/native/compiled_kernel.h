#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "api/python/native/loaded_kernel.h"

namespace kw::python {

using Signature = std::vector<std::uint64_t>;

/// A call whose tensors all fitted.
struct CheckedCall {
  Signature signature;
  LoadedKernel* loaded = nullptr;
  std::shared_ptr<Plan> plan;
};

/// Python's `Executable`: a kernel, loaded on each GPU that its calls bring tensors from.
class CompiledKernel {
 public:
  /// A `device` with no ordinal starts on `current_gpu`, if that is given, and follows the tensors.
  CompiledKernel(Kernel kernel, const std::string& device, std::string target,
                 KernelOptions options, const std::optional<std::string>& current_gpu);

  CompiledKernel(const CompiledKernel&) = delete;

  const Kernel& kernel() const { return kernel_; }
  const std::vector<TensorSpec>& outputs() const { return outputs_; }
  const KernelOptions& options() const { return options_; }
  LoadedKernel& first() const { return *first_; }
  /// Whether a variant for contiguous inputs would differ, and can be had.
  bool has_contiguous_variant() const { return has_contiguous_variant_; }

  /// For the device of `tensor`, if the kernel may run there; else for the first.
  LoadedKernel& loaded_for(const TensorView* tensor, bool contiguous);

  /// The last inputs, for a call that leaves them out: a traced module's parameters.
  nb::tuple bound;
  CheckedCall last_call;

 private:
  Kernel kernel_;
  std::vector<TensorSpec> outputs_;
  std::string target_;
  KernelOptions options_;
  bool follows_tensors_ = false;
  bool has_contiguous_variant_ = false;
  /// By ordinal, and whether it is the contiguous variant.
  std::map<std::pair<int, bool>, std::unique_ptr<LoadedKernel>> loaded_;
  LoadedKernel* first_ = nullptr;
};

}  // namespace kw::python
