#include "harness/results/page/listing.h"

#include <algorithm>
#include <map>

#include "harness/results/excerpts.h"
#include "harness/results/page/widgets.h"
#include "support/text_lines.h"

namespace kw::page {
namespace {

constexpr std::size_t kMostLines = 1000;

Markup listing(const Markup& caption, const Markup& lines) {
  return markup(R"(<figure class="listing"><figcaption>{}</figcaption>)"
                R"(<div class="lines">{}</div></figure>)",
                caption, lines);
}

Markup listing_line(std::string_view style, const Markup& margin, std::string_view text) {
  return markup(R"(<div class="{}"><span class="margin">{}</span><code>{}</code></div>)", style,
                margin, text);
}

template <class Show>
Markup each_line(std::string_view text, Show show) {
  const std::vector<std::string_view> lines = lines_of(text);
  Markup shown;
  for (std::size_t i = 0; i < std::min(lines.size(), kMostLines); ++i) shown += show(i, lines[i]);
  return shown += left_out(lines.size(), kMostLines, "lines");
}

Markup excerpt_lines(const Json& excerpt, std::span<const Finding> findings) {
  std::map<std::int64_t, Markup> marks;
  for (std::size_t i = 0; i < findings.size(); ++i) {
    const std::vector<int> named = named_lines(findings[i].message, text_or_empty(excerpt, "file"));
    for (auto line = named.begin(); line != named.end(); ++line) {
      if (std::find(named.begin(), line, *line) == line) marks[*line] += finding_mark(findings, i);
    }
  }
  const auto first = static_cast<std::int64_t>(
      std::clamp(find_number(excerpt, "first_line").value_or(1), 1.0, 1e9));
  return each_line(text_or_empty(excerpt, "text"), [&](std::int64_t i, std::string_view line) {
    const Markup& mark = marks[first + i];
    return listing_line(mark.empty() ? "line" : "line named", markup("{}{}", mark, first + i),
                        line);
  });
}

}  // namespace

Markup finding_mark(std::span<const Finding> findings, std::size_t position) {
  return markup(R"(<b class="mark{}">{}</b>)",
                findings[position].kind == "warning" ? " warning" : "", position + 1);
}

Markup source_listing(std::span<const Json> excerpts, std::span<const Finding> findings) {
  Markup listings;
  Markup lines;
  for (std::size_t i = 0; i < excerpts.size(); ++i) {
    const std::string file = text_or_empty(excerpts[i], "file");
    lines += excerpt_lines(excerpts[i], findings);
    if (i + 1 < excerpts.size() && text_or_empty(excerpts[i + 1], "file") == file) {
      lines += listing_line("line hunk", "⋮", "");
    } else {
      listings += listing(file, lines);
      lines = {};
    }
  }
  return listings;
}

Markup diff_listing(std::string_view diff) {
  return listing(
      "diff", each_line(diff, [](std::size_t, std::string_view line) {
        if (line.starts_with("@@") || line.starts_with("--- ") || line.starts_with("+++ ")) {
          return listing_line("line hunk", "", line);
        }
        const std::string_view sign = line.substr(0, line.empty() ? 0 : 1);
        if (sign == "+") return listing_line("line added", sign, line.substr(1));
        if (sign == "-") return listing_line("line removed", sign, line.substr(1));
        return listing_line("line", "", line.substr(sign == " " ? 1 : 0));
      }));
}

Markup text_listing(std::string_view caption, std::string_view text) {
  return listing(caption, each_line(text, [](std::size_t, std::string_view line) {
                   return listing_line("line", "", line);
                 }));
}

}  // namespace kw::page
