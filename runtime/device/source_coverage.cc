#include "runtime/device/source_coverage.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace kw {
namespace {

/// With `joins`, lines that have nothing but lines without code between them make a range.
std::vector<std::string> list_missed(const SourceCoverage::Lines& files, bool joins) {
  constexpr std::size_t kMostRanges = 12;
  std::vector<std::string> lists;
  for (const auto& [file, lines] : files) {
    std::vector<std::pair<std::uint64_t, std::uint64_t>> ranges;
    bool open = false;
    for (const auto& [line, happened] : lines) {
      if (!happened && !open) ranges.emplace_back(line, line);
      if (!happened) ranges.back().second = line;
      open = joins && !happened;
    }
    if (ranges.empty()) continue;
    std::string& list = lists.emplace_back(file);
    for (std::size_t i = 0; i < std::min(ranges.size(), kMostRanges); ++i) {
      const auto [first, last] = ranges[i];
      list += fmt::format("{}{}", i == 0 ? ":" : ", ", first);
      if (last != first) list += fmt::format("-{}", last);
    }
    if (ranges.size() > kMostRanges)
      list += fmt::format(" and {} more", ranges.size() - kMostRanges);
  }
  return lists;
}

}  // namespace

std::vector<std::string> SourceCoverage::lines_not_reached() const {
  return list_missed(reached, /*joins=*/true);
}

std::vector<std::string> SourceCoverage::loops_not_repeated() const {
  return list_missed(repeated, /*joins=*/false);
}

void SourceCoverage::add(const SourceCoverage& other) {
  for (const auto marks : {&SourceCoverage::reached, &SourceCoverage::repeated}) {
    for (const auto& [file, lines] : other.*marks) {
      for (const auto& [line, happened] : lines) (this->*marks)[file][line] |= happened;
    }
  }
  for (const std::string& instruction : other.approximate_instructions) {
    if (std::ranges::count(approximate_instructions, instruction) == 0) {
      approximate_instructions.push_back(instruction);
    }
  }
  if (narrow_address.empty()) narrow_address = other.narrow_address;
}

}  // namespace kw
