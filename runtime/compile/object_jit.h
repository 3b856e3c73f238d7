#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>

namespace kw {

struct JitSymbol {
  std::string name;
  const void* address = nullptr;
};

/// A relocatable host object, linked into this process by LLVM's ORC until it is destroyed.
class JitObject {
 public:
  /// The object sees `symbols` and nothing else of the process, not even `memcpy`. Throws
  /// InternalError if it is malformed, or naming the symbols that it needs and was not given.
  JitObject(std::string_view object, std::span<const JitSymbol> symbols);
  JitObject(JitObject&&) noexcept;
  JitObject& operator=(JitObject&&) noexcept;
  ~JitObject();

  /// The address of a symbol with external linkage, or null if the object defines none such.
  void* find(std::string_view name) const;

 private:
  class Library;
  std::unique_ptr<Library> library_;
};

}  // namespace kw
