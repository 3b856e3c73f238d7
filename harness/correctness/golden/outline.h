#pragma once

#include <cstdint>
#include <map>
#include <string_view>
#include <vector>

// Source as statements in which each declared name is traced to its declaration. This is no C++
// parser: a declaration that it misses stays plain text, so that renaming it counts as a change
// of the code, which is the safe mistake.
namespace kw::golden {

inline constexpr int kUndeclared = -1;

struct Word {
  /// A view into the source.
  std::string_view text;
  /// An index into `Outline::names`.
  int name = kUndeclared;
};

struct Statement {
  std::vector<Word> words;
  /// The blocks that it is in.
  int depth = 0;
  /// It waits for other threads or orders memory, or calls a function that does.
  bool is_barrier = false;
};

struct Name {
  std::string_view text;
  /// A pointer, or an array outside the registers.
  bool is_memory = false;
  bool is_type = false;
  bool has_barrier = false;
};

struct Outline {
  std::vector<Statement> statements;
  std::vector<Name> names;
  /// The functions and others that are declared outside any block.
  std::map<std::string_view, int> globals;
};

enum class Language : std::uint8_t { cpp, assembly };

/// Assembly declares nothing. The result holds views into `source`.
Outline make_outline(std::string_view source, Language language);

/// For each word, whether it is part of a memory access: what is accessed, or its address.
std::vector<bool> access_words(const Outline& outline, const Statement& statement);

}  // namespace kw::golden
