#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <set>
#include <string_view>
#include <tuple>
#include <vector>

#include "kernwright/result.h"

namespace kw::emulator {

enum class Severity : std::uint8_t {
  failure,
  warning,
  /// The kernel has taken in a value that the hardware leaves undefined, or that it raced for. That
  /// is a failure only if the value reaches an output.
  if_used,
  /// The same for a register or a local variable.
  if_local_used,
};

/// The findings of one run: the first for each pair of places in the source, and only a few.
class FindingLog {
 public:
  /// `describe` is called only for a finding that is kept. `first` and `second` identify the
  /// places.
  template <class Describe>
  void add(Severity severity, std::string_view kind, const void* first, const void* second,
           Describe describe) {
    const Key key = {severity, kind.data(), std::min(first, second), std::max(first, second)};
    if (key == last_) return;
    last_ = key;
    if (admit(key, kind)) of(severity).push_back({std::string(kind), describe()});
  }

  std::vector<Finding>& of(Severity severity) {
    return findings_[static_cast<std::size_t>(severity)];
  }
  bool empty() const { return seen_.empty(); }

 private:
  using Key = std::tuple<Severity, const void*, const void*, const void*>;

  bool admit(const Key& key, std::string_view kind) {
    constexpr std::ptrdiff_t kMostOfAKind = 3;
    return seen_.insert(key).second &&
           std::ranges::count(of(std::get<0>(key)), kind, &Finding::kind) < kMostOfAKind;
  }

  Key last_;
  std::set<Key> seen_;
  std::array<std::vector<Finding>, 4> findings_;
};

}  // namespace kw::emulator
