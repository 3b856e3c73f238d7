#include "support/settings.h"

#include <fmt/core.h>
#include <llvm/ADT/StringRef.h>

#include "kernwright/error.h"

namespace kw {

std::string to_string(const Settings& settings) {
  std::string text;
  for (const auto& [name, value] : settings) {
    text += fmt::format("{}{}={}", text.empty() ? "" : ",", name, value);
  }
  return text;
}

Settings parse_settings(std::string_view text) {
  Settings settings;
  for (llvm::StringRef rest = text; !rest.empty(); rest = rest.split(',').second) {
    const llvm::StringRef item = rest.split(',').first.trim();
    if (item.empty()) continue;
    const auto [name, value] = item.split('=');
    if (name.empty() || value.empty()) {
      throw InputError(fmt::format("expected name=value, but found '{}'", item.str()));
    }
    settings[name.trim().str()] = value.trim().str();
  }
  return settings;
}

Settings merged(Settings base, const Settings& changes) {
  for (const auto& [name, value] : changes) base[name] = value;
  return base;
}

}  // namespace kw
