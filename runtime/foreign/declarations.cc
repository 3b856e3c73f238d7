#include "runtime/foreign/declarations.h"

#include <algorithm>
#include <initializer_list>

#include "support/text.h"

namespace kw::foreign {
namespace {

using Kind = CppToken::Kind;
using Tokens = std::span<const CppToken>;

bool is_keyword(std::string_view text) {
  return is_one_of(text,
                   {"auto",     "bool",   "char",     "class",  "const",  "constexpr", "double",
                    "enum",     "extern", "final",    "float",  "inline", "int",       "long",
                    "public",   "short",  "signed",   "static", "struct", "template",  "typedef",
                    "typename", "union",  "unsigned", "using",  "void",   "volatile"});
}

/// A word whose brackets hold no parameters.
bool is_specifier(std::string_view text) {
  return is_keyword(text) || is_one_of(text, {"alignas", "decltype", "static_assert", "__align__",
                                              "__attribute__", "__declspec", "__launch_bounds__",
                                              "__cluster_dims__", "__maxnreg__", "_Pragma"});
}

/// Just past the bracket that closes the one at `open`; beyond the end if there is none.
std::size_t past_brackets(Tokens tokens, std::size_t open) {
  int depth = 0;
  for (std::size_t i = open; i < tokens.size(); ++i) {
    if (is_one_of(tokens[i].text, {"(", "[", "{"})) ++depth;
    if (is_one_of(tokens[i].text, {")", "]", "}"}) && --depth == 0) return i + 1;
  }
  return tokens.size() + 1;
}

/// Just past the '>' that closes the '<' at `open`, or past the '<' if it is a comparison.
std::size_t past_angles(Tokens tokens, std::size_t open) {
  int depth = 0;
  for (std::size_t i = open; i < tokens.size() && tokens[i].text != ";";) {
    if (tokens[i].text == "<") ++depth;
    if (tokens[i].text == ">" && --depth == 0) return i + 1;
    i = is_one_of(tokens[i].text, {"(", "[", "{"}) ? past_brackets(tokens, i) : i + 1;
  }
  return open + 1;
}

/// Of the opening of a namespace or a linkage block, or zero.
std::size_t scope_opening_size(Tokens tokens) {
  if (tokens.size() > 2 && tokens[0].text == "extern" && tokens[2].text == "{") return 3;
  std::size_t size = tokens[0].text == "inline" ? 1 : 0;
  if (size == tokens.size() || tokens[size].text != "namespace") return 0;
  while (size < tokens.size() && !is_one_of(tokens[size].text, {"{", "=", ";"})) ++size;
  return size < tokens.size() && tokens[size].text == "{" ? size + 1 : 0;
}

/// Reads the declaration that starts `tokens`.
class DeclarationReader {
 public:
  explicit DeclarationReader(Tokens tokens) : tokens_(tokens) {}

  std::optional<Declaration> read() && {
    while (!ended_ && at_ < tokens_.size()) step();
    if (at_ > tokens_.size() || at_ == 0) return std::nullopt;
    result_.tokens = tokens_.first(at_);
    result_.head = tokens_.first(std::min(head_size_, at_));
    if (tokens_[0].text == "using" && text(1) == "namespace") result_.names.clear();
    return std::move(result_);
  }

 private:
  std::string_view text(std::size_t index) const {
    return index < tokens_.size() ? tokens_[index].text : "";
  }
  bool in_head() const { return at_ < head_size_; }

  void step() {
    const std::string_view here = text(at_);
    if (here == "(") return parentheses();
    if (here == "{") return braces();
    if (here == "}") {
      ended_ = true;
    } else if (here == "[") {
      at_ = past_brackets(tokens_, at_);
    } else if (here == "<" && in_head()) {
      at_ = past_angles(tokens_, at_);
    } else if (here == "operator" && in_head()) {
      result_.function = true;
      while (at_ < tokens_.size() && text(at_) != "(") ++at_;
    } else {
      if (here == "=" && in_head()) head_size_ = at_;
      if (here == "=" || here == ",") in_value_ = here == "=";
      if (!result_.function && !in_value_) note_name(at_);
      ended_ = here == ";";
      ++at_;
    }
  }

  void note_name(std::size_t index) {
    if (tokens_[index].kind != Kind::word || is_keyword(text(index))) return;
    const bool is_tag =
        index > 0 && is_one_of(text(index - 1), {"struct", "class", "union", "enum"});
    if (is_tag ||
        is_one_of(text(index + 1),
                  {"=", ";", ",", "[", "{", "}", ")", "__attribute__", "__align__"}) ||
        (text(index + 1) == ":" && text(index + 2) != ":")) {
      result_.names.push_back(text(index));
    }
  }

  void parentheses() {
    const std::size_t end = past_brackets(tokens_, at_);
    if (at_ == 1 && !is_specifier(text(0))) {
      // A macro, which may stand for whole declarations and need no semicolon.
      const bool has_body = text(end) == "{";
      at_ = has_body ? past_brackets(tokens_, end) : end + (text(end) == ";" ? 1 : 0);
      ended_ = true;
      return;
    }
    if (in_head() && !result_.function && at_ > 0) {
      const bool after_tag =
          at_ > 1 && is_one_of(text(at_ - 2), {"struct", "class", "union"}) && text(end) != ";";
      if (text(at_ + 1) == "*") {
        result_.names.push_back(text(at_ + 2));
        at_ = text(end) == "(" ? past_brackets(tokens_, end) : end;
        return;
      }
      if (!is_specifier(text(at_ - 1)) && !after_tag) note_function(end);
    }
    at_ = end;
  }

  void note_function(std::size_t end) {
    // `const dim3 block(32, 8);` and `const int n(4);` are variables.
    const bool has_type = std::ranges::any_of(tokens_.first(at_), [](const CppToken& token) {
      return token.text == "const" || token.text == "typedef";
    });
    result_.function = !(has_type && text(end) == ";");
    // A specialisation is needed when its template is.
    std::size_t name = at_ - 1;
    if (text(name) == ">") {
      while (name > 0 && (text(name + 1) != "<" || past_angles(tokens_, name + 1) != at_)) --name;
    }
    result_.names = {text(name)};
  }

  void braces() {
    const std::size_t end = past_brackets(tokens_, at_);
    const auto is_enum = [](const CppToken& token) { return token.text == "enum"; };
    if (!result_.function && std::ranges::any_of(tokens_.first(at_), is_enum)) {
      for (std::size_t i = at_; i < std::min(end, tokens_.size()); ++i) note_name(i);
    }
    // A constructor's initialisers are followed by another, or by the body.
    ended_ = result_.function && !is_one_of(text(end), {",", "{", "catch"});
    if (ended_) head_size_ = std::min(head_size_, at_);
    at_ = end;
  }

  Tokens tokens_;
  std::size_t at_ = 0;
  std::size_t head_size_ = SIZE_MAX;
  bool in_value_ = false;
  bool ended_ = false;
  Declaration result_;
};

}  // namespace

std::optional<std::vector<Declaration>> split_declarations(Tokens tokens) {
  std::vector<Declaration> declarations;
  int scopes = 0;
  while (!tokens.empty()) {
    std::size_t size = scope_opening_size(tokens);
    if (size != 0) {
      ++scopes;
    } else if (tokens[0].kind == Kind::directive || is_one_of(tokens[0].text, {"}", ";"})) {
      if (tokens[0].text == "}" && --scopes < 0) return std::nullopt;
      size = 1;
    } else {
      std::optional<Declaration> declaration = DeclarationReader(tokens).read();
      if (!declaration) return std::nullopt;
      size = declaration->tokens.size();
      declarations.push_back(std::move(*declaration));
    }
    tokens = tokens.subspan(size);
  }
  if (scopes != 0) return std::nullopt;
  return declarations;
}

}  // namespace kw::foreign
