#include "harness/results/page/widgets.h"

#include <algorithm>

#include "harness/results/page/numbers.h"
#include "harness/results/page/tally.h"

namespace kw::page {
namespace {

Markup value_tree(const Field::Value& value) {
  constexpr std::size_t kListed = 12;
  if (const auto* record = std::get_if<Record>(&value)) return key_tree(*record);
  const auto* list = std::get_if<std::vector<Record>>(&value);
  if (list == nullptr) return value_text(&value);
  Markup items;
  for (const Record& item : std::span(*list).first(std::min(list->size(), kListed))) {
    const bool is_bare = item.size() == 1 && (item[0].key == "message" || item[0].key == "value");
    items += markup("<li>{}</li>", is_bare ? value_tree(item[0].value) : key_tree(item));
  }
  return markup("<ul>{}</ul>{}", items, left_out(list->size(), kListed, "items"));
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

Markup key_tree(const Record& record) {
  Markup items;
  for (const Field& field : record) {
    items += markup("<dt>{}</dt><dd>{}</dd>", field.key, value_tree(field.value));
  }
  return items.empty() ? items : markup(R"(<dl class="keys">{}</dl>)", items);
}

std::string value_text(const Field::Value* value) {
  if (value == nullptr) return "";
  if (const auto* real = std::get_if<double>(value)) return number_text(*real);
  return plain_text(*value);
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
