#pragma once

#include <string>

#include "support/files.h"

namespace kw::test {

/// The fenced example on a page of docs/ in that language that holds `part`.
inline std::string manual_example(const std::string& page_name, const std::string& language,
                                  const std::string& part = "") {
  const std::string page = read_file("docs/" + page_name);
  const std::string fence = "```" + language + "\n";
  for (std::size_t at = page.find(fence); at != std::string::npos; at = page.find(fence, at)) {
    at += fence.size();
    std::string example = page.substr(at, page.find("```", at) - at);
    if (example.find(part) != std::string::npos) return example;
  }
  return "the manual has no such example";
}

}  // namespace kw::test
