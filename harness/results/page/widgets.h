#pragma once

#include <span>

#include "harness/results/page/entries.h"
#include "harness/results/page/markup.h"

// The small parts that the sections share. Each is empty if it has nothing to show.
namespace kw::page {

Markup verdict_badge(const Entry& entry);
Markup place_badge(RanOn ran_on);

/// The kernel, with its variant in a lighter type.
Markup name_of(const Entry& entry);

/// A bar for `share`, with a mark at 1, and `label` beside it.
Markup meter(double share, const std::string& label, Status status);

/// Closed until the reader asks for it.
Markup folded(const Markup& summary, const Markup& body);

/// The notes that are not warnings, nor the command that repeats it.
Markup note_list(const Entry& entry);

/// Any keys, nested as they are. Long lists are cut short, and say so.
Markup key_tree(const Json& record);

/// A number as `number_text` gives it, or a text. Empty for a record or a list.
std::string value_text(const Json& value);

struct GridColumn {
  std::string title;
  /// For `page.css`: "num" aligns a number, "wide" takes the room that is left.
  std::string_view style;
  /// One for each row. A column whose cells are all empty is left out.
  std::vector<Markup> cells = {};
};

Markup grid(std::span<const GridColumn> columns);

/// "and 3 more samples", if `all` is more than `shown`.
Markup left_out(std::size_t all, std::size_t shown, std::string_view what);

}  // namespace kw::page
