#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "harness/results/json.h"

namespace kw {

struct Table {
  struct Column {
    /// In CSV.
    std::string key;
    /// In Markdown. A column without one is left out there.
    std::string title;
    /// How Markdown shows a real number: a format of {fmt}, for the number times `scale`.
    std::string format = "{}";
    double scale = 1;
  };

  std::vector<Column> columns;
  /// Each has a value for some of the columns' keys. A column that no row has is left out.
  JsonList rows;
};

/// Text that Markdown and the HTML within it show as it is, on one line.
std::string markdown_text(std::string_view text);

/// Padded, so that it also reads well as it is.
std::string to_markdown(const Table& table);

/// With exact numbers. Text that a spreadsheet would run as a formula gets a leading apostrophe.
std::string to_csv(const Table& table);

}  // namespace kw
