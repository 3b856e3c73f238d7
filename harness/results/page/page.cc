#include "harness/results/page/page.h"

#include <algorithm>

#include "harness/results/page/sections.h"
#include "harness/results/page/tally.h"
#include "harness/results/page/widgets.h"
#include "support/embedded_file.h"

namespace kw {

std::span<const EmbeddedFile> page_style();

namespace page {
namespace {

using Section = Markup (*)(const Entries&, const Cards&);

constexpr std::pair<std::string_view, Section> kSections[] = {
    {"verify", verify_section},   {"compile", compile_section}, {"golden", golden_section},
    {"bench", bench_section},     {"compare", compare_section}, {"tune", tune_section},
    {"profile", profile_section}, {"health", health_section},   {"fuzz", fuzz_section}};

Section section_for(std::string_view stage) {
  for (const auto& [name, section] : kSections) {
    if (name == stage) return section;
  }
  return other_section;
}

Markup headline(const Entries& entries) {
  Markup counts;
  for (const Outcome* outcome : gravest_outcomes()) {
    const std::size_t count = count_of(entries, *outcome);
    if (count == 0) continue;
    counts += markup(R"(<span class="{}">{} {}</span> )", outcome->label, count, outcome->counted);
  }
  return counts.empty() ? "No results" : counts;
}

Markup verdict_bar(const Entries& entries) {
  Markup parts;
  for (const Outcome* outcome : gravest_outcomes()) {
    const std::size_t count = count_of(entries, *outcome);
    if (count > 0) parts += markup(R"(<i class="{}" style="flex:{}"></i>)", outcome->label, count);
  }
  return markup(R"(<span class="bar">{}</span>)", parts);
}

Markup places(const Entries& entries) {
  Markup counts;
  for (const RanOn place : {RanOn::gpu, RanOn::emulator, RanOn::none}) {
    const auto count = std::ranges::count(entries, place, &Entry::ran_on);
    if (count == 0) continue;
    counts += markup(R"(<span class="place {}">{} {}</span> )", to_string(place), count,
                     place_text(place));
  }
  return counts;
}

Markup distinct(const Entries& entries, std::string Entry::* text) {
  constexpr std::size_t kListed = 8;
  const std::vector<Entries> groups = grouped(entries, text);
  Markup list;
  for (std::size_t i = 0; i < std::min(groups.size(), kListed); ++i) {
    list += markup("{}{}", i == 0 ? "" : "; ", groups[i][0]->*text);
  }
  if (groups.size() > kListed) list += markup(" and {} more", groups.size() - kListed);
  return list;
}

Markup overview(std::span<const Entries> stages) {
  std::vector<GridColumn> columns{
      {"stage", ""}, {"", ""}, {"results", "tally"}, {"ran", "tally"}, {"device", "wide"}};
  for (const Entries& entries : stages) {
    const Entry& first = *entries[0];
    columns[0].cells.push_back(markup(R"(<a href="#s{}">{}</a>)", first.index, first.stage));
    columns[1].cells.push_back(verdict_bar(entries));
    columns[2].cells.push_back(headline(entries));
    columns[3].cells.push_back(places(entries));
    columns[4].cells.push_back(distinct(entries, &Entry::device));
  }
  return grid(columns);
}

Markup body(const Entries& entries) {
  const std::vector<Entries> stages = grouped(entries, &Entry::stage);
  const Cards cards(entries);
  Markup sections = cards.sections();
  for (const Entries& results : stages) {
    const Entry& first = *results[0];
    sections += markup("\n<section id=\"s{}\"><h2>{} <small>{}</small></h2>{}</section>",
                       first.index, first.stage, distinct(results, &Entry::path),
                       section_for(first.stage)(results, cards));
  }
  const bool lacks_gpu =
      !entries.empty() && std::ranges::count(entries, RanOn::gpu, &Entry::ran_on) == 0;
  return markup(R"(<header><p class="brand">Kernwright report</p><h1>{}</h1>{}{}</header>)"
                "\n<main>{}</main>",
                headline(entries),
                lacks_gpu ? markup(R"(<p class="aside">Nothing here ran on a GPU.</p>)") : Markup(),
                overview(stages), sections);
}

}  // namespace

std::string to_html(const Entries& entries) {
  std::string html = markup(R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{} · Kernwright</title>
<style>
)",
                            tally_text(entries))
                         .code();
  html += page_style()[0].text;
  return html + markup("</style>\n</head>\n<body>\n{}\n</body>\n</html>\n", body(entries)).code();
}

}  // namespace page
}  // namespace kw
