#include "harness/results/page/widgets.h"

#include <algorithm>

#include "harness/results/page/numbers.h"
#include "harness/results/page/tally.h"

namespace kw::page {
namespace {

Markup value_tree(const Json& value) {
  constexpr std::size_t kListed = 12;
  if (value.is_object()) return key_tree(value);
  if (!value.is_array()) return value_text(value);
  Markup items;
  for (std::size_t i = 0; i < std::min(value.size(), kListed); ++i) {
    const Json& item = value[i];
    items +=
        markup("<li>{}</li>",
               value_tree(item.size() == 1 && item.contains("message") ? item["message"] : item));
  }
  return markup("<ul>{}</ul>{}", items, left_out(value.size(), kListed, "items"));
}

}  // namespace

Markup verdict_badge(const Entry& entry) {
  const std::string_view label = outcome_of(entry).label;
  return markup(R"(<span class="badge {}">{}</span>)", label, label);
}

Markup place_badge(RanOn ran_on) {
  return markup(R"(<span class="place {}">{}</span>)", to_string(ran_on), place_text(ran_on));
}

Markup name_of(const Entry& entry) {
  Markup name = markup(R"(<span class="name">{}</span>)", entry.kernel);
  const std::string variant = entry.variant();
  if (!variant.empty()) name += markup(R"( <span class="variant">{}</span>)", variant);
  return name;
}

Markup meter(double share, const std::string& label, Status status) {
  // `page.css` puts the mark at this share of the width.
  constexpr double kMarkPercent = 80;
  const double percent = share > 0 ? std::min(share * kMarkPercent, 100.0) : 0;
  return markup(R"(<span class="meter {}"><span><i style="width:{}%"></i></span>{}</span>)",
                to_string(status), percent, label);
}

Markup folded(const Markup& summary, const Markup& body) {
  if (body.empty()) return {};
  return markup(R"(<details class="fold"><summary>{}</summary>{}</details>)", summary, body);
}

Markup note_list(const Entry& entry) {
  const std::string repeat = "repeat with: " + entry.text("repeat");
  Markup items;
  for (const std::string& note : entry.notes) {
    if (!note.starts_with("warning: ") && note != repeat) items += markup("<li>{}</li>", note);
  }
  return items.empty() ? items : markup(R"(<ul class="notes">{}</ul>)", items);
}

Markup key_tree(const Json& record) {
  Markup items;
  for (const auto& [key, value] : record.items()) {
    if (!value.is_null()) items += markup("<dt>{}</dt><dd>{}</dd>", key, value_tree(value));
  }
  return items.empty() ? items : markup(R"(<dl class="keys">{}</dl>)", items);
}

std::string value_text(const Json& value) {
  return value.is_number_float() ? number_text(value.get<double>()) : plain_text(value);
}

Markup grid(std::span<const GridColumn> columns) {
  Markup head;
  std::vector<Markup> rows;
  for (const GridColumn& column : columns) {
    if (std::ranges::all_of(column.cells, &Markup::empty)) continue;
    const Markup style = column.style.empty() ? Markup() : markup(R"( class="{}")", column.style);
    head += markup("<th{}>{}</th>", style, column.title);
    rows.resize(column.cells.size());
    for (std::size_t i = 0; i < rows.size(); ++i) {
      rows[i] += markup("<td{}>{}</td>", style, column.cells[i]);
    }
  }
  if (rows.empty()) return {};
  Markup body;
  for (const Markup& row : rows) body += markup("<tr>{}</tr>\n", row);
  return markup(
      R"(<div class="scroll"><table><thead><tr>{}</tr></thead><tbody>{}</tbody></table></div>)",
      head, body);
}

Markup left_out(std::size_t all, std::size_t shown, std::string_view what) {
  if (all <= shown) return {};
  return markup(R"(<p class="aside">And {} more {}, which the result file has.</p>)", all - shown,
                what);
}

}  // namespace kw::page
