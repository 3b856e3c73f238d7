#include "harness/correctness/golden/diff.h"

#include <fmt/core.h>

#include <algorithm>

#include "support/text_lines.h"

namespace kw::golden {
namespace {

using Items = std::span<const std::string_view>;

/// After some number of edits: how far into `before` each diagonal x - y has come.
class Frontier {
 public:
  explicit Frontier(int edits) : edits_(edits), reach_(edits + 1) {}

  int& operator[](int diagonal) { return reach_[(diagonal + edits_) / 2]; }

  /// The diagonal from which one more edit gets furthest along `diagonal`.
  int best_neighbour(int diagonal) {
    if (diagonal < -edits_) return diagonal + 1;
    if (diagonal > edits_) return diagonal - 1;
    return (*this)[diagonal - 1] < (*this)[diagonal + 1] ? diagonal + 1 : diagonal - 1;
  }

  /// Where that edit ends.
  int after_edit(int diagonal) {
    const int from = best_neighbour(diagonal);
    return (*this)[from] + (from < diagonal ? 1 : 0);
  }

 private:
  int edits_;
  std::vector<int> reach_;
};

std::vector<Match> trace_back(std::vector<Frontier>& frontiers, int diagonal) {
  std::vector<Match> matches;
  for (int edits = static_cast<int>(frontiers.size()) - 1; edits >= 0; --edits) {
    const int start = edits == 0 ? 0 : frontiers[edits - 1].after_edit(diagonal);
    for (int x = frontiers[edits][diagonal] - 1; x >= start; --x) {
      matches.push_back({static_cast<std::size_t>(x), static_cast<std::size_t>(x - diagonal)});
    }
    if (edits > 0) diagonal = frontiers[edits - 1].best_neighbour(diagonal);
  }
  std::ranges::reverse(matches);
  return matches;
}

/// Myers's greedy algorithm, whose memory grows with the square of the edits.
std::vector<Match> shortest_edit(Items before, Items after) {
  constexpr int kMostEdits = 4000;
  std::vector<Frontier> frontiers;
  for (int edits = 0; edits <= kMostEdits; ++edits) {
    frontiers.emplace_back(edits);
    for (int diagonal = -edits; diagonal <= edits; diagonal += 2) {
      int x = edits == 0 ? 0 : frontiers[edits - 1].after_edit(diagonal);
      while (x < std::ssize(before) && x - diagonal < std::ssize(after) &&
             before[x] == after[x - diagonal]) {
        ++x;
      }
      frontiers[edits][diagonal] = x;
      if (x == std::ssize(before) && x - diagonal == std::ssize(after)) {
        return trace_back(frontiers, diagonal);
      }
    }
  }
  return {};
}

struct DiffLine {
  char mark = ' ';
  std::string_view text;
  /// The lines of each text that come before it.
  Match position;
};

std::vector<DiffLine> marked_lines(Items before, Items after) {
  std::vector<DiffLine> lines;
  Match at;
  const auto edit_up_to = [&](Match next) {
    for (; at.before < next.before; ++at.before) lines.push_back({'-', before[at.before], at});
    for (; at.after < next.after; ++at.after) lines.push_back({'+', after[at.after], at});
  };
  for (const Match match : match_items(before, after)) {
    edit_up_to(match);
    lines.push_back({' ', before[at.before], at});
    at = {at.before + 1, at.after + 1};
  }
  edit_up_to({before.size(), after.size()});
  return lines;
}

std::string hunk_text(std::span<const DiffLine> lines) {
  const auto range = [&](std::size_t start, char other_sides_mark) {
    const auto count =
        std::ssize(lines) - std::ranges::count(lines, other_sides_mark, &DiffLine::mark);
    return fmt::format("{},{}", count == 0 ? start : start + 1, count);
  };
  std::string text = fmt::format("@@ -{} +{} @@\n", range(lines[0].position.before, '+'),
                                 range(lines[0].position.after, '-'));
  for (const DiffLine& line : lines) text += fmt::format("{}{}\n", line.mark, line.text);
  return text;
}

}  // namespace

std::vector<Match> match_items(Items before, Items after) {
  const std::size_t shorter = std::min(before.size(), after.size());
  std::vector<Match> matches;
  std::size_t head = 0;
  for (; head < shorter && before[head] == after[head]; ++head) matches.push_back({head, head});
  std::size_t tail = 0;
  while (head + tail < shorter && before.rbegin()[tail] == after.rbegin()[tail]) ++tail;
  for (const Match match : shortest_edit(before.subspan(head, before.size() - head - tail),
                                         after.subspan(head, after.size() - head - tail))) {
    matches.push_back({head + match.before, head + match.after});
  }
  for (; tail > 0; --tail) matches.push_back({before.size() - tail, after.size() - tail});
  return matches;
}

std::string unified_diff(std::string_view before_name, std::string_view before,
                         std::string_view after_name, std::string_view after) {
  constexpr std::size_t kContext = 3;
  const std::vector<DiffLine> lines = marked_lines(lines_of(before), lines_of(after));
  std::string hunks;
  for (std::size_t i = 0; i < lines.size(); ++i) {
    if (lines[i].mark == ' ') continue;
    const std::size_t first = i - std::min(i, kContext);
    for (std::size_t next = i; next < lines.size() && next <= i + 2 * kContext + 1; ++next) {
      if (lines[next].mark != ' ') i = next;
    }
    const std::size_t end = std::min(i + 1 + kContext, lines.size());
    hunks += hunk_text(std::span(lines).subspan(first, end - first));
  }
  return hunks.empty() ? "" : fmt::format("--- {}\n+++ {}\n{}", before_name, after_name, hunks);
}

}  // namespace kw::golden
