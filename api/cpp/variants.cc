#include "api/cpp/variants.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "api/cpp/program_for.h"
#include "harness/kernels/make_program.h"
#include "ir/sizes.h"
#include "ops/registry.h"

namespace kw {

Variants::Variants(Kernel kernel, DeviceBackend& device, KernelOptions options)
    : kernel_(std::move(kernel)), device_(device), options_(std::move(options)) {
  if (!kernel_.graph().implementation) classes_.emplace(under(kernel_.graph(), options_));
}

const LoadedProgram* Variants::find(const IntList& key, std::span<const std::int64_t> values) {
  const std::shared_lock lock(mutex_);
  const auto found = loaded_.find(key);
  if (found == loaded_.end()) return nullptr;
  for (const LoadedProgram& loaded : found->second) {
    if (std::ranges::equal(loaded.program().sizes, values, &Size::admits)) return &loaded;
  }
  return nullptr;
}

const LoadedProgram& Variants::serving(std::span<const std::int64_t> values) {
  thread_local IntList key;
  key.assign(values.begin(), values.end());
  for (std::size_t i = 0; classes_ && i < values.size(); ++i) {
    key[i] = static_cast<std::int64_t>(classes_->find(i, values[i]));
  }
  if (const LoadedProgram* loaded = find(key, values)) return *loaded;

  const std::lock_guard turn(loading_);
  if (const LoadedProgram* loaded = find(key, values)) return *loaded;
  LoadedProgram loaded(
      device_, variant_for(at_values(kernel_.graph(), values, builtin_ops()), device_, options_),
      shared_);
  const std::unique_lock lock(mutex_);
  return loaded_[key].emplace_back(std::move(loaded));
}

void Variants::load_all() {
  if (!classes_ && !kernel_.graph().sizes.empty()) {
    throw InputError(
        fmt::format("'{}' is foreign, so its launches are worked out for each value of "
                    "its sizes; ask for the workspace of each to do that early",
                    kernel_.name()));
  }
  if (!classes_) return;
  classes_->visit_variants(
      [&](std::span<const std::int64_t> values) { return serving(values).program().sizes; });
}

std::size_t Variants::count() {
  const std::lock_guard turn(loading_);
  return shared_->modules.size();
}

}  // namespace kw
