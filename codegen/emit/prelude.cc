#include "codegen/emit/prelude.h"

#include <algorithm>
#include <ranges>
#include <span>
#include <unordered_set>
#include <vector>

#include "ir/rules.h"
#include "support/embedded_file.h"

namespace kw {

std::span<const EmbeddedFile> prelude_files();

namespace {

struct Chunk {
  std::string_view name;
  std::string_view needs;
  std::string_view text;
};

std::vector<Chunk> read_chunks() {
  constexpr std::string_view kMarker = "\n//@ ";
  std::vector<Chunk> chunks;
  for (const EmbeddedFile& file : prelude_files()) {
    for (auto at = file.text.find(kMarker); at != std::string_view::npos;) {
      const auto start = at + kMarker.size();
      const auto body = file.text.find('\n', start) + 1;
      const std::string_view title = file.text.substr(start, body - 1 - start);
      const auto space = std::min(title.find(' '), title.size());
      at = file.text.find(kMarker, body);
      chunks.push_back({title.substr(0, space), title.substr(std::min(space + 1, title.size())),
                        file.text.substr(body, at - body)});
    }
  }
  return chunks;
}

void note_names(std::string_view code, std::unordered_set<std::string_view>& names) {
  for (auto at = code.find("kw_"); at != std::string_view::npos; at = code.find("kw_", at + 1)) {
    if (at > 0 && is_name_part(code[at - 1])) continue;
    const auto* end = std::find_if_not(code.begin() + at, code.end(), is_name_part);
    names.emplace(code.begin() + at, end);
  }
}

bool suits(const Chunk& chunk, const Target& target) {
  if (chunk.needs.empty()) return true;
  if (target.dialect == Dialect::hip) return chunk.needs == "hip";
  return chunk.needs == "cuda" || (chunk.needs == "sm_80" && target.compute_capability() >= 80);
}

}  // namespace

std::string prelude_for(std::string_view code, const Target& target) {
  static const std::vector<Chunk> chunks = read_chunks();
  std::unordered_set<std::string_view> names;
  note_names(code, names);
  std::string prelude;
  for (const Chunk& chunk : std::views::reverse(chunks)) {
    if (!names.contains(chunk.name) || !suits(chunk, target)) continue;
    note_names(chunk.text, names);
    names.erase(chunk.name);
    prelude.insert(0, std::string(chunk.text) + "\n");
  }
  return prelude;
}

}  // namespace kw
