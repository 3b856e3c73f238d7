#pragma once

#include <cstdint>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <shared_mutex>
#include <span>

#include "codegen/guards.h"
#include "kernwright/executable.h"
#include "runtime/launch/loaded_program.h"

namespace kw {

/// A kernel's programs on one device, each loaded when its sizes are first asked for. Any thread
/// may ask.
class Variants {
 public:
  Variants(Kernel kernel, DeviceBackend& device, KernelOptions options);

  /// Throws InputError, with the size's name, for a value outside its range.
  const LoadedProgram& serving(std::span<const std::int64_t> values);
  void load_all();
  /// Those whose device code differs.
  std::size_t count();

 private:
  const LoadedProgram* find(const IntList& key, std::span<const std::int64_t> values);

  Kernel kernel_;
  DeviceBackend& device_;
  KernelOptions options_;
  /// Empty for foreign code, whose launches are worked out for each value.
  std::optional<SizeClasses> classes_;
  std::shared_ptr<SharedResources> shared_ = std::make_shared<SharedResources>();
  /// Held while one is loaded, which keeps no call of another waiting.
  std::mutex loading_;
  std::shared_mutex mutex_;
  /// By class. One has several only where a size had to be pinned.
  std::map<IntList, std::list<LoadedProgram>> loaded_;
};

}  // namespace kw
