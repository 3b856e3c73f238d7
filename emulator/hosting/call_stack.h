#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

// What a hosted program's own symbols and debug information say about it.
namespace kw::hosting {

class CallStack {
 public:
  static CallStack here();

  /// Such as " at test.cu:12, called from main.cc:40", or " in main" without debug information.
  /// Frames of our own libraries and of system headers are left out. Adds the sources to `files`.
  std::string describe(std::set<std::string>& files) const;

  auto operator<=>(const CallStack&) const = default;

 private:
  std::vector<void*> frames_;
};

/// Such as "Suite.Name". Empty between tests, and unless the program has GoogleTest's symbols.
std::string current_test();

}  // namespace kw::hosting
