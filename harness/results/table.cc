#include "harness/results/table.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

namespace kw {
namespace {

bool is_used(const Table& table, const Table::Column& column) {
  return std::ranges::any_of(table.rows, [&](const Json& row) { return row.contains(column.key); });
}

std::string csv_text(std::string text) {
  if (text.find_first_of("=+-@\t\r") == 0) text.insert(0, "'");
  if (text.find_first_of(",\"\r\n") == text.npos) return text;
  std::string quoted = "\"";
  for (const char c : text) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

std::string markdown_cell(const Json& value, const Table::Column& column) {
  return value.is_number_float()
             ? fmt::format(fmt::runtime(column.format), value.get<double>() * column.scale)
             : markdown_text(plain_text(value));
}

}  // namespace

std::string markdown_text(std::string_view text) {
  const auto is_word = [&](std::size_t i) {
    return i < text.size() && std::isalnum(static_cast<unsigned char>(text[i])) != 0;
  };
  std::string escaped;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    // Within a word an underscore marks nothing.
    if (std::string_view("\\`*[]<>|&~#$").find(c) != text.npos ||
        (c == '_' && !(is_word(i - 1) && is_word(i + 1)))) {
      escaped += '\\';
    }
    escaped += static_cast<unsigned char>(c) < ' ' ? ' ' : c;
  }
  return escaped;
}

std::string to_markdown(const Table& table) {
  std::vector<std::string> lines(table.rows.size() + 2, "|");
  for (const Table::Column& column : table.columns) {
    if (column.title.empty() || !is_used(table, column)) continue;
    std::vector<std::string> cells{markdown_text(column.title), "---"};
    bool is_text = false;
    for (const Json& row : table.rows) {
      const Json& value = value_or_null(row, column.key);
      is_text |= value.is_string();
      cells.push_back(markdown_cell(value, column));
    }
    const std::size_t width = std::ranges::max(cells, {}, &std::string::size).size();
    cells[1] = std::string(width - 1, '-') + (is_text ? '-' : ':');
    for (std::size_t i = 0; i < lines.size(); ++i) {
      lines[i] += is_text ? fmt::format(" {:<{}} |", cells[i], width)
                          : fmt::format(" {:>{}} |", cells[i], width);
    }
  }
  std::string text;
  for (const std::string& line : lines) text += line + '\n';
  return table.rows.empty() ? "" : text;
}

std::string to_csv(const Table& table) {
  std::vector<std::string> lines(table.rows.size() + 1);
  const char* separator = "";
  for (const Table::Column& column : table.columns) {
    if (!is_used(table, column)) continue;
    lines[0] += separator + csv_text(column.key);
    for (std::size_t i = 0; i < table.rows.size(); ++i) {
      const std::string cell = text_or_empty(table.rows[i], column.key);
      lines[i + 1] += separator + (find_number(table.rows[i], column.key) ? cell : csv_text(cell));
    }
    separator = ",";
  }
  std::string text;
  for (const std::string& line : lines) text += line + '\n';
  return text;
}

}  // namespace kw
