#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "harness/results/record.h"

namespace kw {

/// A number in its shortest exact form, or the text itself. Empty for a record or a list.
std::string plain_text(const Field::Value& value);
/// Of a field that may be absent.
std::string text_or_empty(const Record& record, std::string_view key);
/// Null unless there is such a field, and it is a number.
std::optional<double> find_number(const Record& record, std::string_view key);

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
  /// Each has a field for some of the columns' keys. A column that no row has is left out.
  std::vector<Record> rows;
};

/// Text that Markdown and the HTML within it show as it is, on one line.
std::string markdown_text(std::string_view text);

/// Padded, so that it also reads well as it is.
std::string to_markdown(const Table& table);

/// With exact numbers. Text that a spreadsheet would run as a formula gets a leading apostrophe.
std::string to_csv(const Table& table);

}  // namespace kw
