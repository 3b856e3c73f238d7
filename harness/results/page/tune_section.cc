#include <fmt/core.h>

#include <algorithm>

#include "harness/results/page/chart.h"
#include "harness/results/page/numbers.h"
#include "harness/results/page/result_table.h"
#include "harness/results/page/sections.h"
#include "harness/results/page/widgets.h"

namespace kw::page {
namespace {

constexpr std::size_t kMostCharts = 60;

struct Trial {
  double seconds = 0;
  /// Nothing if it was rejected.
  std::optional<double> us;
  bool is_finalist = false;
  std::string label;
};

std::vector<Trial> trials_in_order(const Entry& entry) {
  std::vector<Trial> trials;
  for (const Json& trial : list_or_empty(entry.keys, "trials")) {
    const std::string outcome = text_or_empty(trial, "outcome");
    const std::string settings = text_or_empty(trial, "settings");
    const auto us = outcome == "right" ? find_number(trial, "span_us") : std::nullopt;
    trials.push_back({find_number(trial, "seconds").value_or(0), us,
                      text_or_empty(trial, "finalist") == "true",
                      fmt::format("{}: {}", settings.empty() ? "the default" : settings,
                                  us ? number_text(us) + " µs" : outcome)});
  }
  std::ranges::sort(trials, {}, &Trial::seconds);
  return trials;
}

Markup progress_chart(const Entry& entry) {
  const std::vector<Trial> trials = trials_in_order(entry);
  const double usual = *entry.number("default_span_us");
  // Candidates can be many times slower, which would flatten the few percent that matter.
  double slowest = usual;
  for (const Trial& trial : trials) slowest = std::max(slowest, trial.us.value_or(0));
  const double top = std::min(slowest, 1.5 * usual);

  Series candidates{"candidate", Drawing::dots, "faint"};
  Series slower{"off the scale", Drawing::crosses, "faint"};
  Series rejected{"rejected", Drawing::crosses, "fail"};
  Series finalists{"finalist", Drawing::dots, series_colour(1)};
  Series best{"best so far", Drawing::line, series_colour(0), {{0, usual}}};
  for (const Trial& trial : trials) {
    Series& series = !trial.us           ? rejected
                     : *trial.us > top   ? slower
                     : trial.is_finalist ? finalists
                                         : candidates;
    series.points.push_back({trial.seconds, std::min(trial.us.value_or(top), top), trial.label});
    const double so_far = best.points.back().y;
    if (trial.us.value_or(so_far) >= so_far) continue;
    best.points.insert(best.points.end(), {{trial.seconds, so_far}, {trial.seconds, *trial.us}});
  }
  const double end = trials.back().seconds;
  best.points.push_back({end, best.points.back().y});
  const Series line{"default", Drawing::dashed_line, "plain", {{0, usual}, {end, usual}}};
  return draw({.title = fmt::format("{} · {}", entry.title(), entry.device),
               .x_title = "seconds of search",
               .y_title = "µs",
               .y_spacing = Spacing::rounded,
               .series = {candidates, slower, rejected, line, best, finalists}});
}

Markup speedup(const Entry& entry) {
  const auto factor = entry.number("speedup");
  return factor ? fmt::format("{:.3f}×", *factor) : "";
}

Markup winner(const Entry& entry) {
  if (!entry.number("span_us")) return {};
  return entry.text("settings").empty() ? "the default" : entry.text("settings");
}

}  // namespace

Markup tune_section(const Entries& entries, const Cards& cards) {
  const Entries searched = only(entries, [](const Entry& entry) {
    return entry.number("default_span_us") > 0 && list_or_empty(entry.keys, "trials").size() > 1;
  });
  Markup figures;
  for (const Entry* entry : std::span(searched).first(std::min(searched.size(), kMostCharts))) {
    figures += progress_chart(*entry);
  }
  const std::vector<Column> columns{number_column("default µs", "default_span_us", number_text),
                                    number_column("tuned µs", "span_us", number_text),
                                    {"speed", "num", speedup},
                                    {"winner", "path", winner},
                                    number_column("right", "checked", number_text),
                                    number_column("rejected", "rejected", number_text)};
  return markup(R"({}<div class="figures">{}</div>{})", result_table(entries, columns, cards),
                figures, left_out(searched.size(), kMostCharts, "searches"));
}

}  // namespace kw::page
