#pragma once

#include <optional>
#include <string>

// Numbers as people read them. Each gives an empty text for one that is absent.
namespace kw::page {

/// A whole number exactly, in groups of three digits; any other to four digits or so.
std::string number_text(std::optional<double> number);
/// Such as "1.5k" or "32M".
std::string short_text(double number);
/// Such as "1.5 MiB".
std::string bytes_text(std::optional<double> bytes);
/// Of 0.123, "12.3%".
std::string percent_text(std::optional<double> share);
/// Of 0.0123, "+1.23%".
std::string change_text(std::optional<double> share);

}  // namespace kw::page
