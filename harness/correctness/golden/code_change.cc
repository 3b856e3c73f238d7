#include "harness/correctness/golden/code_change.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "harness/correctness/golden/diff.h"

namespace kw::golden {
namespace {

using Spellings = std::set<std::string_view>;

/// The statement with every declared name hidden but those in `kept`.
std::string shape_of(const Statement& statement, const Spellings& kept = {}) {
  // A barrier that moves into or out of a branch is another barrier.
  std::string shape = statement.is_barrier ? std::to_string(statement.depth) : "";
  for (const Word& word : statement.words) {
    shape.append(" ").append(word.name == kUndeclared || kept.contains(word.text) ? word.text
                                                                                  : "$");
  }
  return shape;
}

std::vector<std::string> shapes_of(const Outline& outline, const Spellings& kept) {
  std::vector<std::string> shapes;
  shapes.reserve(outline.statements.size());
  for (const Statement& statement : outline.statements) shapes.push_back(shape_of(statement, kept));
  return shapes;
}

std::vector<Match> match_statements(const Outline& before, const Outline& after) {
  // Where statements come or go, the names that both sides have tell like ones apart.
  Spellings kept;
  if (shapes_of(before, {}) != shapes_of(after, {})) {
    Spellings earlier;
    for (const Name& name : before.names) earlier.insert(name.text);
    for (const Name& name : after.names) {
      if (earlier.contains(name.text)) kept.insert(name.text);
    }
  }
  const std::vector<std::string> old_shapes = shapes_of(before, kept);
  const std::vector<std::string> new_shapes = shapes_of(after, kept);
  return match_items(std::vector<std::string_view>(old_shapes.begin(), old_shapes.end()),
                     std::vector<std::string_view>(new_shapes.begin(), new_shapes.end()));
}

/// On one line, with a space wherever the source has any.
std::string quoted(const Statement& statement) {
  std::string text;
  const char* end = statement.words[0].text.data();
  for (const Word& word : statement.words) {
    text.append(word.text.data() == end ? "" : " ").append(word.text);
    end = word.text.data() + word.text.size();
  }
  return text;
}

/// A statement that only one side has. Its parts are spelt the same on both sides.
struct Edit {
  std::string line;
  std::string shape;
  std::string accesses;
  std::string rest;
  bool is_barrier = false;
  int barriers_before = 0;
};

struct Side {
  explicit Side(const Outline& code)
      : outline(code), partners(code.names.size(), kUndeclared), kept(code.statements.size()) {}

  const Outline& outline;
  /// For each name, the other side's.
  std::vector<int> partners;
  /// For each statement, whether the other side has it.
  std::vector<bool> kept;
};

/// Pairs the names of two statements of one shape. False if one has another partner already.
bool pair_names(Side& before, Side& after, Match match) {
  const std::vector<Word>& old_words = before.outline.statements[match.before].words;
  const std::vector<Word>& new_words = after.outline.statements[match.after].words;
  for (std::size_t i = 0; i < old_words.size(); ++i) {
    const int old_name = old_words[i].name;
    const int new_name = i < new_words.size() ? new_words[i].name : kUndeclared;
    if ((old_name == kUndeclared) != (new_name == kUndeclared)) return false;
    if (old_name == kUndeclared) continue;
    if (before.partners[old_name] == kUndeclared && after.partners[new_name] == kUndeclared) {
      before.partners[old_name] = new_name;
      after.partners[new_name] = old_name;
    }
    if (before.partners[old_name] != new_name) return false;
  }
  return true;
}

std::vector<Edit> edits_of(const Side& side, char mark) {
  const auto spelling = [&](const Word& word) {
    if (word.name == kUndeclared || side.partners[word.name] == kUndeclared) {
      return std::string(word.text);
    }
    return fmt::format("${}", mark == '-' ? word.name : side.partners[word.name]);
  };
  std::vector<Edit> edits;
  int barriers = 0;
  for (std::size_t i = 0; i < side.kept.size(); ++i) {
    const Statement& statement = side.outline.statements[i];
    barriers += statement.is_barrier ? 1 : 0;
    if (side.kept[i]) continue;
    Edit& edit = edits.emplace_back(Edit{.line = fmt::format("{} {}", mark, quoted(statement)),
                                         .shape = mark + shape_of({statement.words}),
                                         .is_barrier = statement.is_barrier,
                                         .barriers_before = barriers});
    const std::vector<bool> is_access = access_words(side.outline, statement);
    for (std::size_t w = 0; w < is_access.size(); ++w) {
      (is_access[w] ? edit.accesses : edit.rest) += spelling(statement.words[w]) + ' ';
    }
  }
  return edits;
}

ChangeKind kind_of(const Edit& edit, const std::vector<Edit>& opposite, bool same_barriers) {
  if (edit.is_barrier) return ChangeKind::barriers;
  if (edit.accesses.empty()) return ChangeKind::arithmetic;
  bool same_accesses = false;
  for (const Edit& other : opposite) {
    if (other.accesses != edit.accesses) continue;
    same_accesses = true;
    if (other.rest != edit.rest) continue;
    const bool crossed = same_barriers && other.barriers_before != edit.barriers_before;
    return crossed ? ChangeKind::barriers : ChangeKind::memory;
  }
  return same_accesses ? ChangeKind::arithmetic : ChangeKind::memory;
}

auto count_barriers(const Outline& outline) {
  return std::ranges::count(outline.statements, true, &Statement::is_barrier);
}

}  // namespace

Renames compare_code(const Outline& old_code, const Outline& new_code, Change& change) {
  Side before(old_code);
  Side after(new_code);
  for (const Match match : match_statements(old_code, new_code)) {
    before.kept[match.before] = after.kept[match.after] = pair_names(before, after, match);
  }

  const std::vector<Edit> removed = edits_of(before, '-');
  const std::vector<Edit> added = edits_of(after, '+');
  const bool same_barriers = count_barriers(old_code) == count_barriers(new_code);
  std::set<std::string> shapes;
  for (const std::vector<Edit>* edits : {&removed, &added}) {
    for (const Edit& edit : *edits) {
      const ChangeKind kind = kind_of(edit, edits == &removed ? added : removed, same_barriers);
      const bool crossed = kind == ChangeKind::barriers && !edit.is_barrier;
      change.evidence[kind].push_back(edit.line + (crossed ? "  (moved across a barrier)" : ""));
      shapes.insert(edit.shape);
    }
  }
  for (const std::string& shape : shapes) change.signature += shape + '\n';

  Renames globals;
  for (std::size_t i = 0; i < old_code.names.size(); ++i) {
    if (before.partners[i] == kUndeclared) continue;
    const std::string_view old_text = old_code.names[i].text;
    const std::string_view new_text = new_code.names[before.partners[i]].text;
    if (old_text == new_text) continue;
    change.evidence[ChangeKind::names].push_back(fmt::format("{} -> {}", old_text, new_text));
    const auto global = old_code.globals.find(old_text);
    if (global != old_code.globals.end() && global->second == static_cast<int>(i)) {
      globals.emplace(old_text, new_text);
    }
  }
  return globals;
}

}  // namespace kw::golden
