#include "runtime/ptx/merge.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringSet.h>

#include "runtime/ptx/parser.h"

namespace kw::ptx {
namespace {

bool is_in_name(char c) { return llvm::isAlnum(c) || c == '_' || c == '$' || c == '%' || c == '.'; }

/// Copies the text that a compiler wrote, with `suffix` after each of `renamed`, and with the
/// numbers of its files moved past `last_file`. The lines that only the first module may have are
/// left out.
void append_module(std::string& all, llvm::StringRef text, const llvm::StringSet<>& renamed,
                   const std::string& suffix, std::uint64_t last_file) {
  bool names_file = false;
  while (!text.empty()) {
    const llvm::StringRef between = text.take_until(is_in_name);
    const llvm::StringRef word = text.drop_front(between.size()).take_while(is_in_name);
    text = text.drop_front(between.size() + word.size());
    all += between;
    std::uint64_t file = 0;
    if (word == ".version" || word == ".target" || word == ".address_size") {
      text = text.substr(text.find('\n'));
    } else if (names_file && !word.getAsInteger(10, file)) {
      all += std::to_string(last_file + file);
    } else {
      all += word;
      if (renamed.contains(word) && !between.ends_with('/')) all += suffix;
    }
    names_file = word == ".file" || word == ".loc" || word == "inlined_at";
  }
}

}  // namespace

std::string merge_modules(std::span<const std::string> modules,
                          const std::function<void(std::string_view)>& on_clash) {
  std::string all;
  llvm::StringSet<> defined;
  std::uint64_t last_file = 0;
  for (const std::string& text : modules) {
    const Module module = parse_module(text);
    llvm::StringSet<> renamed;
    for (const Function& function : module.functions) {
      if (!function.body || defined.insert(function.name).second) continue;
      renamed.insert(function.name);
      if (function.is_kernel) on_clash(function.name);
    }
    for (const Variable& variable : module.variables) {
      const bool is_own = !variable.is_extern || variable.space == StateSpace::shared;
      if (is_own && !defined.insert(variable.name).second) renamed.insert(variable.name);
    }
    if (all.empty()) {
      all = text;
    } else {
      append_module(all, text, renamed, "$in" + std::to_string(&text - modules.data()), last_file);
    }
    all += '\n';
    if (!module.files.empty()) last_file += module.files.rbegin()->first;
  }
  return all;
}

}  // namespace kw::ptx
