#include "support/settings.h"

#include <fmt/core.h>

#include "kernwright/error.h"
#include "support/text.h"

namespace kw {

Assignments parse_assignments(std::string_view list, std::string_view what) {
  Assignments assignments;
  for (const std::string& item : split_list(list)) {
    const std::size_t equals = item.find('=');
    if (equals == 0 || equals >= item.size() - 1) {
      throw InputError(fmt::format("{} takes name=value, not '{}'", what, item));
    }
    assignments.emplace_back(trimmed(item.substr(0, equals)), trimmed(item.substr(equals + 1)));
  }
  return assignments;
}

std::string assignments_text(const Assignments& assignments) {
  std::string text;
  for (const auto& [name, value] : assignments)
    text = joined_lists(text, fmt::format("{}={}", name, value));
  return text;
}

std::string to_string(const Settings& settings) {
  return assignments_text({settings.begin(), settings.end()});
}

Settings parse_settings(std::string_view text) {
  Settings settings;
  for (const auto& [name, value] : parse_assignments(text, "a list of settings"))
    settings[name] = value;
  return settings;
}

Settings merged(Settings base, const Settings& changes) {
  for (const auto& [name, value] : changes) base[name] = value;
  return base;
}

}  // namespace kw
