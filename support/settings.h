#pragma once

#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace kw {

/// In the order given, in which a name may come twice.
using Assignments = std::vector<std::pair<std::string, std::string>>;

/// Reads "a=1,b=2". Throws InputError, which starts with `what`, for an item that is not
/// name=value.
Assignments parse_assignments(std::string_view list, std::string_view what);
std::string assignments_text(const Assignments& assignments);

/// Values for schedule knobs, or for params. Those left out keep their defaults.
using Settings = std::map<std::string, std::string, std::less<>>;

/// "a=1,b=2", as --schedule and --set take it.
std::string to_string(const Settings& settings);

/// The last value for a name wins. Throws InputError for an item that is not name=value.
Settings parse_settings(std::string_view text);

/// `base`, with the values of `changes` in place of its own.
Settings merged(Settings base, const Settings& changes);

}  // namespace kw
