#pragma once

#include <functional>

#include "harness/results/page/cards.h"

namespace kw::page {

struct Column {
  std::string title;
  /// As in a GridColumn.
  std::string_view style;
  std::function<Markup(const Entry&)> cell;
};

Column text_column(std::string title, std::string key);
Column number_column(std::string title, std::string key,
                     std::string (*format)(std::optional<double>));

/// A row for each result, failures first: its verdict and name, the given columns, where it ran,
/// and its reason or notes. A long table is folded after its first rows.
Markup result_table(const Entries& entries, const std::vector<Column>& own, const Cards& cards);

}  // namespace kw::page
