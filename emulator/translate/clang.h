#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "ir/target.h"
#include "runtime/foreign/source_tree.h"

namespace kw::emulator {

/// In line tables, what the paths of the emulator's headers and of the source start with.
inline constexpr std::string_view kOwnFolder = "<emulator>";
/// The name under which source text is compiled.
inline constexpr std::string_view kSourceName = "kernel.cu";

/// clang as a subprocess, compiling HIP's device code against the emulator's own headers.
class Clang {
 public:
  /// Looks at KW_CLANG, then for clang-19. Throws UnavailableError if there is none.
  explicit Clang(const Target& target);

  /// All that the output depends on, besides the source. Lives as long as this object.
  std::vector<std::string_view> identity() const;

  /// Unoptimised bitcode.
  std::string compile(std::string_view source) const;
  /// The same for somebody else's files, without their host code.
  std::string compile(const foreign::SourceTree& tree) const;

 private:
  std::string compile(const foreign::SourceTree& tree, foreign::Keep keep) const;
  /// Throws InputError with clang's bare messages if it rejects the source.
  std::string run(const CompilerFolder& folder, std::string_view source,
                  const std::vector<std::string>& options) const;

  std::string path_;
  std::string version_;
  std::vector<std::string> options_;
};

}  // namespace kw::emulator
