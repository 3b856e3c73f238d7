#include "api/python/native/compiled_kernel.h"

#include "api/python/native/released_gil.h"
#include "harness/device/open_device.h"
#include "kernwright/foreign.h"

namespace kw::python {
namespace {

std::unique_ptr<LoadedKernel> load_on(const std::string& device, const std::string& target,
                                      const Kernel& kernel, const KernelOptions& options) {
  const ReleasedGil released;
  return std::make_unique<LoadedKernel>(
      Executable::compile(kernel, Device::open(device, target), options));
}

}  // namespace

CompiledKernel::CompiledKernel(Kernel kernel, const std::string& device, std::string target,
                               KernelOptions options, const std::optional<std::string>& current_gpu)
    : kernel_(std::move(kernel)),
      outputs_(kernel_.outputs()),
      target_(std::move(target)),
      options_(std::move(options)) {
  const bool is_open = device.find(':') == std::string::npos;
  // With `auto`, a target may mean another vendor's GPU, and so the emulator.
  const bool starts_on_current =
      is_open && current_gpu &&
      (device == "auto" ? target_.empty() : current_gpu->starts_with(device));
  auto loaded = load_on(starts_on_current ? *current_gpu : device, target_, kernel_, options_);
  first_ = loaded.get();
  loaded_[{first_->device().ordinal, false}] = std::move(loaded);
  follows_tensors_ = is_open && first_->device().kind != DeviceKind::emulator;
  for (std::size_t i = 0; i < kernel_.graph().inputs.size(); ++i) {
    has_contiguous_variant_ |= !first_->is_contiguous(i) && !is_foreign(kernel_);
  }
}

LoadedKernel& CompiledKernel::loaded_for(const TensorView* tensor, bool contiguous) {
  const DeviceInfo& home = first_->device();
  const bool follows = follows_tensors_ && tensor != nullptr && !tensor->is_on_host();
  const std::pair key(follows ? tensor->described.device_id : home.ordinal, contiguous);
  if (const auto found = loaded_.find(key); found != loaded_.end()) return *found->second;
  auto loaded = load_on(to_string(DeviceSpec{home.kind, key.first}), target_,
                        contiguous ? with_contiguous_inputs(kernel_) : kernel_, options_);
  // Another thread may have been quicker.
  return *loaded_.try_emplace(key, std::move(loaded)).first->second;
}

}  // namespace kw::python
