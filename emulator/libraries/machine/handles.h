#pragma once

#include <map>
#include <memory>
#include <utility>

#include "emulator/libraries/machine/refusal.h"

namespace kw::libraries {

/// Owns the objects that a program holds by address, so that a wrong handle is an error code.
template <class T>
class Handles {
 public:
  template <class... Arguments>
  T& make(Arguments&&... arguments) {
    auto object = std::make_shared<T>(std::forward<Arguments>(arguments)...);
    return *objects_.emplace(object.get(), object).first->second;
  }
  T* find(const void* handle) const {
    const auto found = objects_.find(handle);
    return found == objects_.end() ? nullptr : found->second.get();
  }
  T& at(const void* handle, Code otherwise = Code::invalid_handle) const {
    require(objects_.contains(handle), otherwise);
    return *find(handle);
  }
  /// For work that may outlive the handle.
  std::shared_ptr<T> share(const void* handle) const { return objects_.at(&at(handle)); }
  void destroy(const void* handle, Code otherwise = Code::invalid_handle) {
    require(objects_.erase(handle) != 0, otherwise);
  }
  const auto& all() const { return objects_; }

 private:
  std::map<const void*, std::shared_ptr<T>> objects_;
};

}  // namespace kw::libraries
