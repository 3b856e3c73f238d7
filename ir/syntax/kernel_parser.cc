#include "ir/syntax/kernel_parser.h"

#include <fmt/core.h>

#include <array>
#include <optional>
#include <utility>

#include "ir/contract.h"
#include "ir/rules.h"
#include "ir/syntax/keys.h"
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
    const bool by_value = lexer_.at(",") || lexer_.at(")") || lexer_.peek().kind == TokenKind::name;
    if (!by_value) type.shape = signature_.list("an extent");
    located_at(dtype.location, [&] { check_type(type); });

    constexpr auto kKeys = std::to_array<std::string_view>(
        {"strides", "offset", "range", "also", "finite", "unique", "sorted", "align"});
    std::set<std::string_view> seen;
    std::optional<IntList> strides;
    std::int64_t offset = 0;
    Contract contract;
    // A name before ':' is the next input, after a missing comma.
    while (lexer_.peek().kind == TokenKind::name && lexer_.peek(1).text != ":") {
      const Token key = take_key(lexer_, kKeys, seen);
      if (key.text != "strides" && key.text != "offset") {
        contract_item(key, type.dtype, contract);
        continue;
      }
      if (by_value) {
        fail_at(key.location, fmt::format("an input passed by value has no {}", key.text));
      }
      lexer_.expect("=");
      if (key.text == "strides") strides = signature_.list("a stride");
      if (key.text == "offset") offset = signature_.integer("the offset");
    }
    builder_.set_location(name.location);
    const std::string text(name.text);
    scope_[text] = by_value ? builder_.scalar(text, type.dtype, std::move(contract))
                            : builder_.input(text, std::move(type), std::move(strides), offset,
                                             std::move(contract));
  }

  void contract_item(const Token& key, DType dtype, Contract& contract) {
    if (key.text == "finite" || key.text == "unique" || key.text == "sorted") {
      if (lexer_.at("=")) fail_at(key.location, fmt::format("'{}' takes no value", key.text));
      contract.finite |= key.text == "finite";
      contract.unique |= key.text == "unique";
      contract.sorted |= key.text == "sorted";
      return;
    }
    lexer_.expect("=");
    const SourceLocation where = lexer_.peek().location;
    if (key.text == "align") {
      const std::int64_t bytes = signature_.integer("the alignment");
      contract.align = located_at(where, [&] { return checked_alignment(bytes, dtype); });
      return;
    }
    std::vector<Literal> numbers;
    lexer_.read_list("[", [&] { numbers.push_back(signature_.number()); });
    located_at(where, [&] {
      if (key.text == "also") {
        for (const Literal& number : numbers) contract.also.push_back(listed_value(number, dtype));
      } else if (numbers.size() == 2) {
        contract.range = half_open_range(numbers[0], numbers[1], dtype);
      } else {
        throw InputError("a range has two ends, as in range=[0, 10]");
      }
    });
  }

  void assignment() {
    if (lexer_.at("}") || lexer_.peek().kind == TokenKind::file_end) {
      fail_at(lexer_.peek().location,
              fmt::format("the kernel '{}' ends without a 'return'", name_.text));
    }
    const Token name = lexer_.expect_name("a statement, such as y = sum(x)");
    std::optional<Token> second;
    if (lexer_.accept(",")) second = lexer_.expect_name("a name for the second result");
    if (!lexer_.accept("=")) {
      constexpr std::string_view kReturn[] = {"return"};
      if (nearest_name(name.text, kReturn)) {
        fail_at(name.location,
                fmt::format("unknown statement '{}'; did you mean 'return'?", name.text));
      }
      lexer_.fail_expecting(fmt::format("'=' after '{}'", name.text));
    }
    std::array<Term, 2> terms =
        second ? body_.two_results() : std::array{body_.expression(), Term()};
    if (lexer_.peek().kind != TokenKind::line_end && !lexer_.at("}") &&
        lexer_.peek().kind != TokenKind::file_end) {
      lexer_.fail_expecting("the end of the line");
    }
    bind(name, std::move(terms[0]));
    if (second) bind(*second, std::move(terms[1]));
  }

  void bind(const Token& name, Term term) {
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
