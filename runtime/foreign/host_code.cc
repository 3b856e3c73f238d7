#include "runtime/foreign/host_code.h"

#include <algorithm>
#include <map>
#include <optional>
#include <set>

#include "runtime/foreign/declarations.h"

namespace kw::foreign {
namespace {

using Words = std::set<std::string_view>;
using Macros = std::multimap<std::string_view, std::vector<CppToken>>;

bool has_any(std::span<const CppToken> tokens, const Words& words) {
  return std::ranges::any_of(tokens,
                             [&](const CppToken& token) { return words.contains(token.text); });
}

void collect_macros(std::span<const CppToken> tokens, Macros& macros) {
  for (const CppToken& token : tokens) {
    if (token.kind != CppToken::Kind::directive) continue;
    std::vector<CppToken> parts = split_directive(token);
    if (parts.size() >= 2 && parts[0].text == "define") macros.emplace(parts[1].text, parts);
  }
}

/// `words`, and the macros that may expand to one of them.
Words with_aliases(Words words, const Macros& macros) {
  for (bool grew = true; grew;) {
    grew = false;
    for (const auto& [name, body] : macros) {
      if (has_any(body, words)) grew = words.insert(name).second || grew;
    }
  }
  return words;
}

/// Decides which declarations the device may need.
class Selection {
 public:
  Selection(Macros macros, Keep keep)
      : keep_(keep),
        macros_(std::move(macros)),
        device_words_(with_aliases(
            {"__global__", "__device__", "__constant__", "__shared__", "__managed__"}, macros_)),
        constant_words_(with_aliases({"constexpr", "consteval"}, macros_)) {}

  void use(std::span<const CppToken> tokens) {
    for (const CppToken& token : tokens) {
      if (token.kind != CppToken::Kind::word || !used_.insert(token.text).second) continue;
      const auto [first, last] = macros_.equal_range(token.text);
      for (auto macro = first; macro != last; ++macro) use(macro->second);
    }
  }

  bool needs(const Declaration& declaration) const {
    const std::span<const CppToken> tokens = declaration.tokens;
    if (declaration.function) {
      if (is_for_device(declaration.head) || is_foreign_macro(declaration)) {
        if (keep_ != Keep::launched_code || has_any(declaration.head, {"operator"})) return true;
      } else if (!has_any(declaration.head, constant_words_)) {
        return false;
      }
    } else if (is_for_device(tokens)) {
      return true;
    }
    if (declaration.names.empty()) return !is_for_host(tokens);
    return std::ranges::any_of(declaration.names, [&](auto name) { return used_.contains(name); });
  }

 private:
  /// The keywords stand for attributes, such as `__attribute__((global))`.
  bool is_for_device(std::span<const CppToken> tokens) const {
    return has_any(tokens, device_words_) ||
           (has_any(tokens, {"__attribute__"}) &&
            has_any(tokens, {"global", "device", "constant", "shared"}));
  }

  /// Such as CUTLASS_DEVICE, from a header that was not read.
  bool is_foreign_macro(const Declaration& declaration) const {
    return std::ranges::any_of(declaration.head, [&](const CppToken& token) {
      return token.text.find("DEVICE") != std::string_view::npos && !macros_.contains(token.text);
    });
  }

  /// For what declares no name: a directive such as `using namespace`, or the use of a macro.
  bool is_for_host(std::span<const CppToken> tokens) const {
    if (tokens[0].text == "using")
      return has_any(tokens, {"chrono", "literals", "chrono_literals", "thrust", "torch", "at"});
    return tokens[0].text != "static_assert" && tokens.size() > 1 && tokens[1].text == "(";
  }

  Keep keep_;
  Macros macros_;
  Words device_words_;
  Words constant_words_;
  Words used_;
};

void blank(const Declaration& declaration, std::string& text) {
  for (const CppToken& token : declaration.tokens) {
    if (token.kind == CppToken::Kind::directive) continue;
    const auto first = text.begin() + (token.text.data() - text.data());
    std::replace_if(first, first + std::ssize(token.text), [](char c) { return c != '\n'; }, ' ');
  }
}

}  // namespace

void blank_host_code(std::span<SourceFile> files, const std::string& uses, Keep keep) {
  const std::vector<CppToken> outside = split_cpp(uses);
  std::vector<std::vector<CppToken>> tokens;
  Macros macros;
  collect_macros(outside, macros);
  for (const SourceFile& file : files)
    collect_macros(tokens.emplace_back(split_cpp(file.text)), macros);
  Selection selection(std::move(macros), keep);
  selection.use(outside);

  std::vector<std::pair<Declaration, SourceFile*>> unneeded;
  for (std::size_t i = 0; i < files.size(); ++i) {
    auto declarations = split_declarations(tokens[i]);
    if (!declarations) {
      selection.use(tokens[i]);
      continue;
    }
    for (Declaration& declaration : *declarations)
      unneeded.emplace_back(std::move(declaration), &files[i]);
  }
  const auto take = [&](const auto& entry) {
    const bool needed = selection.needs(entry.first);
    if (needed) selection.use(entry.first.tokens);
    return needed;
  };
  while (std::erase_if(unneeded, take) != 0) {
  }
  for (const auto& [declaration, file] : unneeded) blank(declaration, file->text);
}

}  // namespace kw::foreign
