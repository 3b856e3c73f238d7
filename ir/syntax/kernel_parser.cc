#include "ir/syntax/kernel_parser.h"

#include <fmt/core.h>

#include <optional>
#include <utility>

#include "ir/rules.h"
#include "support/suggest.h"

namespace kw::syntax {
namespace {

class KernelParser {
 public:
  KernelParser(Lexer& lexer, const Token& name, const Scope& params, const OpRegistry& registry)
      : lexer_(lexer),
        name_(name),
        scope_(params),
        builder_(std::string(name.text), registry),
        signature_(lexer, params, builder_),
        body_(lexer, scope_, builder_) {}

  Graph parse() && {
    lexer_.read_list("(", [&] { input(); });
    skip_line_ends(lexer_);
    lexer_.expect("{");
    for (skip_line_ends(lexer_); !lexer_.accept("return"); skip_line_ends(lexer_)) assignment();
    outputs();
    skip_line_ends(lexer_);
    if (!lexer_.accept("}")) lexer_.fail_expecting("'}', since 'return' ends a kernel");
    return std::move(builder_).finish();
  }

 private:
  void input() {
    const Token name = lexer_.expect_name("an input's name");
    if (!lexer_.accept(":")) lexer_.fail_expecting("':' and a type, as in x: f32[4, 16]");
    const Token dtype = lexer_.peek();
    TensorType type{signature_.dtype()};
    if (lexer_.at(",") || lexer_.at(")")) {
      builder_.set_location(name.location);
      scope_[std::string(name.text)] = builder_.scalar(std::string(name.text), type.dtype);
      return;
    }
    type.shape = signature_.list("an extent");
    located_at(dtype.location, [&] { check_type(type); });

    std::optional<IntList> strides;
    std::optional<std::int64_t> offset;
    while (lexer_.peek().kind == TokenKind::name && lexer_.peek(1).text == "=") {
      const Token key = lexer_.take();
      lexer_.take();
      if (key.text == "strides" && !strides) {
        strides = signature_.list("a stride");
      } else if (key.text == "offset" && !offset) {
        offset = signature_.integer("the offset");
      } else {
        fail_at_layout_key(key);
      }
    }
    builder_.set_location(name.location);
    scope_[std::string(name.text)] = builder_.input(std::string(name.text), std::move(type),
                                                    std::move(strides), offset.value_or(0));
  }

  [[noreturn]] static void fail_at_layout_key(const Token& key) {
    if (key.text == "strides" || key.text == "offset") {
      fail_at(key.location, fmt::format("'{}' is given twice", key.text));
    }
    fail_at(key.location,
            fmt::format("an input takes 'strides' and 'offset', but not '{}'", key.text));
  }

  void assignment() {
    if (lexer_.at("}") || lexer_.peek().kind == TokenKind::file_end) {
      fail_at(lexer_.peek().location,
              fmt::format("the kernel '{}' ends without a 'return'", name_.text));
    }
    const Token name = lexer_.expect_name("a statement, such as y = sum(x)");
    if (!lexer_.accept("=")) {
      constexpr std::string_view kReturn[] = {"return"};
      if (nearest_name(name.text, kReturn)) {
        fail_at(name.location,
                fmt::format("unknown statement '{}'; did you mean 'return'?", name.text));
      }
      lexer_.fail_expecting(fmt::format("'=' after '{}'", name.text));
    }
    Term term = body_.expression();
    if (lexer_.peek().kind != TokenKind::line_end && !lexer_.at("}") &&
        lexer_.peek().kind != TokenKind::file_end) {
      lexer_.fail_expecting("the end of the line");
    }
    const auto* node = std::get_if<NodeId>(&term);
    if (node != nullptr && builder_.node(*node).name.empty()) {
      builder_.set_name(*node, std::string(name.text));
    }
    scope_[std::string(name.text)] = std::move(term);
  }

  void outputs() {
    const Token open = lexer_.peek();
    const bool bracketed = lexer_.accept("(");
    do {
      output();
    } while (lexer_.accept(",") && !at_end_of_outputs());
    if (bracketed) lexer_.close(open);
  }

  bool at_end_of_outputs() {
    const TokenKind next = lexer_.peek().kind;
    return next == TokenKind::line_end || next == TokenKind::file_end || lexer_.at("}") ||
           lexer_.at(")");
  }

  void output() {
    const Token name = lexer_.expect_name("an output's name");
    std::optional<Token> into;
    if (lexer_.accept("into")) into = lexer_.expect_name("the name of an input after 'into'");
    if (lexer_.peek().kind == TokenKind::name) lexer_.fail_expecting("',' between outputs");
    if (!lexer_.at(",") && !at_end_of_outputs()) {
      fail_at(name.location,
              "'return' takes names, which name the outputs; assign the value first");
    }
    builder_.set_location(name.location);
    const NodeId node = to_node(builder_, look_up(scope_, name));
    if (into) builder_.set_location(into->location);
    builder_.output(std::string(name.text), node, into ? std::string(into->text) : "");
  }

  Lexer& lexer_;
  const Token& name_;
  Scope scope_;
  GraphBuilder builder_;
  /// Sees only the params, so that an input's name cannot hide one from a later input's type.
  ExpressionParser signature_;
  ExpressionParser body_;
};

}  // namespace

Graph parse_kernel(Lexer& lexer, const Token& name, const Scope& params,
                   const OpRegistry& registry) {
  return KernelParser(lexer, name, params, registry).parse();
}

void skip_line_ends(Lexer& lexer) {
  while (lexer.peek().kind == TokenKind::line_end) lexer.take();
}

}  // namespace kw::syntax
