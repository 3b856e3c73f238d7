#include "harness/correctness/golden/older_spelling.h"

#include <algorithm>
#include <optional>

#include "codegen/schedule/schedule.h"
#include "kernwright/error.h"
#include "support/text_lines.h"

namespace kw::golden {
namespace {

constexpr int kKnobsOfFirstRelease = 16;

std::optional<Schedule> spelt_out_schedule(std::string_view line) {
  if (!line.starts_with("// lanes=") || std::ranges::count(line, '=') < kKnobsOfFirstRelease) {
    return std::nullopt;
  }
  try {
    return ScheduleDraft(parse_overrides(line.substr(3))).get();
  } catch (const InputError&) {
    // The comparison then names the knob.
    return std::nullopt;
  }
}

}  // namespace

Golden respelt(Golden golden) {
  if (is_foreign(golden)) return golden;
  std::vector<std::string> lines;
  std::vector<std::size_t> launch_lines;
  std::size_t launch = 0;
  for (const std::string_view line : lines_of(golden.text)) {
    if (line.starts_with("//kw: launch ")) launch_lines.push_back(lines.size());
    const std::optional<Schedule> schedule = spelt_out_schedule(line);
    lines.push_back(schedule ? "// " + to_string(*schedule) : std::string(line));
    if (!schedule) continue;
    if (schedule->overlap && launch < launch_lines.size()) {
      lines[launch_lines[launch]] += " overlap=true";
    }
    ++launch;
  }
  golden.text.clear();
  for (const std::string& line : lines) golden.text.append(line) += '\n';
  return golden;
}

}  // namespace kw::golden
