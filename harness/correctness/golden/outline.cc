#include "harness/correctness/golden/outline.h"

#include <algorithm>
#include <optional>
#include <ranges>
#include <utility>

#include "harness/correctness/golden/cpp_tokens.h"
#include "harness/correctness/golden/vocabulary.h"
#include "ir/rules.h"
#include "support/text.h"

namespace kw::golden {
namespace {

using Names = std::map<std::string_view, int>;

/// With the symbols joined whose meaning depends on their touching.
std::vector<CppToken> joined(const std::vector<CppToken>& parts) {
  std::vector<CppToken> tokens;
  for (const CppToken& part : parts) {
    if (!tokens.empty() && tokens.back().text.data() + 1 == part.text.data()) {
      const std::string_view pair(tokens.back().text.begin(), part.text.begin() + 1);
      if (is_one_of(pair, {"++", "--", "&&", "->", "::"})) {
        tokens.back().text = pair;
        continue;
      }
    }
    tokens.push_back(part);
  }
  return tokens;
}

bool is_word(std::string_view text) {
  return !text.empty() && is_name_start(text[0]) && is_name_part(text.back());
}

class Reader {
 public:
  explicit Reader(Language language) : language_(language) {}

  Outline read(std::string_view source) && {
    const std::vector<CppToken> tokens = joined(split_cpp(source));
    for (std::size_t i = 0; i < tokens.size(); ++i) {
      if (tokens[i].kind == CppToken::Kind::directive) {
        directive(tokens[i]);
      } else {
        add(tokens[i].text, i + 1 < tokens.size() ? tokens[i + 1].text : "");
        punctuate(tokens[i].text);
      }
    }
    end_statement();
    outline_.globals = std::move(scopes_[0].names);
    return std::move(outline_);
  }

 private:
  struct Scope {
    Names names;
    bool is_struct = false;
    /// The function that it is in.
    int function = kUndeclared;
  };

  /// Of the statement so far; empty outside it.
  std::string_view text_at(std::ptrdiff_t i) const {
    return i < 0 || i > last() ? "" : current_.words[i].text;
  }
  std::ptrdiff_t last() const { return std::ssize(current_.words) - 1; }

  bool statement_has(std::initializer_list<std::string_view> words) const {
    return std::ranges::any_of(current_.words,
                               [&](const Word& word) { return is_one_of(word.text, words); });
  }

  /// The word before the bracket that the one at `i` closes.
  std::ptrdiff_t before_opener(std::ptrdiff_t i, std::string_view opener) const {
    const std::string_view closer = text_at(i);
    for (int open = 0; i >= 0; --i) {
      open += text_at(i) == closer ? 1 : text_at(i) == opener ? -1 : 0;
      if (open == 0) break;
    }
    return i - 1;
  }

  bool is_type_at(std::ptrdiff_t i) const {
    if (text_at(i) == ">") i = before_opener(i, "<");
    if (i < 0) return false;
    const Word& word = current_.words[i];
    return word.name == kUndeclared ? is_builtin_type(word.text)
                                    : outline_.names[word.name].is_type;
  }

  /// What `text` is, if it is being declared.
  std::optional<Name> declaration(std::string_view text, std::string_view next) const {
    if (text.starts_with("__") || is_builtin_type(text) || is_qualifier(text) ||
        is_attribute(text) || is_one_of(text, {"constexpr", "noexcept", "operator", "if"}) ||
        !is_one_of(next, {"=", ";", ",", ")", "[", "(", "{", ":", ">"})) {
      return std::nullopt;
    }
    std::ptrdiff_t i = last();
    while (text_at(i) == ")" && is_attribute(text_at(before_opener(i, "(")))) {
      i = before_opener(i, "(") - 1;
    }
    bool is_pointer = false;
    bool is_reference = false;
    for (; is_qualifier(text_at(i)) || is_one_of(text_at(i), {"*", "&", "&&"}); --i) {
      is_pointer = is_pointer || text_at(i) == "*";
      is_reference = is_reference || text_at(i).starts_with('&');
    }
    const std::string_view type = text_at(i);
    const bool may_be_operand = is_pointer || is_reference || type == ">";
    if (may_be_operand ? !is_type_at(i) : !is_word(type) || starts_expression(type)) {
      return std::nullopt;
    }
    const bool is_stored =
        next != "(" && nesting_ == 0 && statement_has({"__shared__", "__constant__", "__device__"});
    return Name{
        .text = text,
        .is_memory = is_pointer || is_stored || (is_reference && type == "auto"),
        .is_type = is_one_of(type, {"struct", "class", "union", "enum", "typename", "using"}) ||
                   text_at(0) == "typedef"};
  }

  /// A name that its scope has already, such as an overload's, stays one name.
  int declare(Names& names, const Name& name) {
    const auto [place, is_new] = names.emplace(name.text, std::ssize(outline_.names));
    if (is_new) outline_.names.push_back(name);
    return place->second;
  }

  int declare_here(const Name& name) {
    if (nesting_ > 0) return declare(parameters_, name);
    if (!scopes_.back().is_struct) return declare(scopes_.back().names, name);
    return scopes_.back().names[name.text] = declare(members_, name);
  }

  int look_up(std::string_view text) const {
    const auto in = [&](const Names& names) {
      const auto found = names.find(text);
      return found == names.end() ? kUndeclared : found->second;
    };
    if (is_one_of(text_at(last()), {".", "->", "::"})) {
      const bool of_builtin = last() > 0 && is_word(text_at(last() - 1)) &&
                              current_.words[last() - 1].name == kUndeclared;
      return of_builtin ? kUndeclared : in(members_);
    }
    if (in(parameters_) != kUndeclared) return in(parameters_);
    for (const Scope& scope : std::views::reverse(scopes_)) {
      if (in(scope.names) != kUndeclared) return in(scope.names);
    }
    return kUndeclared;
  }

  void add(std::string_view text, std::string_view next) {
    Word word{text};
    std::optional<Name> declared;
    if (language_ == Language::cpp && is_word(text)) {
      if (text_at(0) != "#") declared = declaration(text, next);
      word.name = declared ? declare_here(*declared) : look_up(text);
    }
    if (declared && next == "(" && nesting_ == 0) function_ = word.name;
    // PTX's shuffles and votes end in ".sync" too.
    const bool is_suffix = language_ == Language::assembly && text == "sync";
    if (word.name == kUndeclared ? is_barrier_word(text) && !is_suffix
                                 : !declared && outline_.names[word.name].has_barrier) {
      current_.is_barrier = true;
      const int function = scopes_.back().function;
      if (function != kUndeclared) outline_.names[function].has_barrier = true;
    }
    current_.words.push_back(word);
  }

  void directive(const CppToken& token) {
    Statement interrupted = std::exchange(current_, {.words = {{token.text.substr(0, 1)}}});
    int macro = kUndeclared;
    for (const CppToken& part : joined(split_directive(token))) {
      if (last() == 1 && text_at(1) == "define") macro = declare(scopes_[0].names, {part.text});
      add(part.text, "");
    }
    if (macro != kUndeclared && current_.is_barrier) outline_.names[macro].has_barrier = true;
    // Within a statement it stays in its place.
    current_.words.insert(current_.words.begin(), interrupted.words.begin(),
                          interrupted.words.end());
    current_.is_barrier = current_.is_barrier || interrupted.is_barrier;
    if (interrupted.words.empty()) end_statement();
  }

  /// As opposed to an initialiser's brace.
  bool opens_block() const {
    return nesting_ == 0 &&
           (is_one_of(text_at(last() - 1), {"", ")", ":", "else", "do", "const", "noexcept"}) ||
            statement_has({"struct", "class", "union", "namespace", "extern"}));
  }

  void punctuate(std::string_view text) {
    if (text == "{" && opens_block()) {
      Scope scope{
          .names = std::exchange(parameters_, {}),
          .is_struct = function_ == kUndeclared && statement_has({"struct", "class", "union"}),
          .function = function_ == kUndeclared ? scopes_.back().function : function_};
      end_statement();
      scopes_.push_back(std::move(scope));
    } else if (is_one_of(text, {"(", "[", "{"})) {
      ++nesting_;
    } else if (nesting_ > 0) {
      if (is_one_of(text, {")", "]", "}"})) --nesting_;
    } else if (text == ";" || text == "}") {
      end_statement();
      parameters_.clear();
      if (text == "}" && scopes_.size() > 1) scopes_.pop_back();
    }
  }

  void end_statement() {
    current_.depth = static_cast<int>(scopes_.size()) - 1;
    if (!current_.words.empty()) outline_.statements.push_back(std::exchange(current_, {}));
    function_ = kUndeclared;
  }

  Language language_;
  Outline outline_;
  Statement current_;
  std::vector<Scope> scopes_{1};
  /// Declared in the statement's brackets, for the block that follows.
  Names parameters_;
  /// Of every struct, since the type before a dot is not known.
  Names members_;
  /// The brackets that are open in the statement, and the function that it declares.
  int nesting_ = 0;
  int function_ = kUndeclared;
};

/// The end of the subscripts after `words[i]`; or if it has none, of the argument that it is in.
std::size_t end_of_address(const std::vector<Word>& words, std::size_t i) {
  const bool has_subscript = i + 1 < words.size() && words[i + 1].text == "[";
  int open = 0;
  for (++i; i < words.size(); ++i) {
    const std::string_view text = words[i].text;
    if (open == 0 && (has_subscript ? text != "[" : is_one_of(text, {",", ";", "=", ")", "]"}))) {
      break;
    }
    open += is_one_of(text, {"(", "["}) ? 1 : is_one_of(text, {")", "]"}) ? -1 : 0;
  }
  return i;
}

}  // namespace

Outline make_outline(std::string_view source, Language language) {
  return Reader(language).read(source);
}

std::vector<bool> access_words(const Outline& outline, const Statement& statement) {
  const std::vector<Word>& words = statement.words;
  std::vector<bool> is_access(words.size());
  for (std::size_t i = 0; i < words.size(); ++i) {
    const Word& word = words[i];
    if (word.name != kUndeclared && outline.names[word.name].is_memory) {
      std::fill(is_access.begin() + i, is_access.begin() + end_of_address(words, i), true);
    } else if (word.name == kUndeclared && is_access_word(word.text)) {
      const bool is_instruction = i + 1 < words.size() && words[i + 1].text == ".";
      std::fill_n(is_access.begin() + i, is_instruction ? words.size() - i : 1, true);
    } else if (is_one_of(word.text, {"volatile", "__restrict__", "__shared__"}) ||
               word.text.starts_with("kw_load") || word.text.starts_with("kw_store")) {
      is_access[i] = true;
    }
  }
  return is_access;
}

}  // namespace kw::golden
