#include "ir/syntax/kernel_parser.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include "ir/contract.h"
#include "ir/rules.h"
#include "ir/sized_call.h"
#include "ir/sizes.h"
#include "ir/syntax/function_parser.h"
#include "ir/syntax/keys.h"

namespace kw::syntax {
namespace {

class KernelParser {
 public:
  KernelParser(Lexer& lexer, const Token& name, const Scope& params, Functions& functions,
               const OpRegistry& registry)
      : lexer_(lexer),
        name_(name),
        scope_(params),
        builder_(std::string(name.text), registry),
        signature_(lexer, params, builder_, &functions),
        body_(lexer, scope_, builder_, &functions) {}

  Graph parse() && {
    lexer_.read_list("(", [&] { input(); });
    const bool is_invariant = lexer_.accept("batch_invariant");
    skip_line_ends(lexer_);
    lexer_.expect("{");
    for (skip_line_ends(lexer_); !lexer_.accept("return"); skip_line_ends(lexer_)) assignment();
    outputs();
    skip_line_ends(lexer_);
    if (!lexer_.accept("}")) lexer_.fail_expecting("'}', since 'return' ends a kernel");
    const OpRegistry& registry = builder_.registry();
    builder_.set_location(name_.location);
    Graph graph = std::move(builder_).finish();
    graph.batch_invariant = is_invariant;
    if (!graph.sizes.empty()) check_smallest(graph, registry);
    return graph;
  }

 private:
  void input() {
    const Token name = lexer_.expect_name("an input's name");
    if (!lexer_.accept(":")) lexer_.fail_expecting("':' and a type, as in x: f32[4, 16]");
    const Token dtype = lexer_.peek();
    TensorType type{signature_.dtype()};
    const bool by_value = lexer_.at(",") || lexer_.at(")") || lexer_.peek().kind == TokenKind::name;
    const Extents shape = by_value ? Extents{} : signature_.extents("an extent");
    type.shape = hints_of(shape);
    located_at(dtype.location, [&] { check_type(type); });

    constexpr auto kKeys = std::to_array<std::string_view>(
        {"strides", "offset", "range", "also", "finite", "unique", "sorted", "align"});
    std::set<std::string_view> seen;
    std::optional<Extents> strides;
    Extent offset;
    Extents range;
    Contract contract;
    // A name before ':' is the next input, after a missing comma.
    while (lexer_.peek().kind == TokenKind::name && lexer_.peek(1).text != ":") {
      const Token key = take_key(lexer_, kKeys, seen);
      if (key.text != "strides" && key.text != "offset") {
        contract_item(key, type.dtype, contract, range);
        continue;
      }
      if (by_value) {
        fail_at(key.location, fmt::format("an input passed by value has no {}", key.text));
      }
      lexer_.expect("=");
      if (key.text == "strides") strides = signature_.extents("a stride");
      if (key.text == "offset") offset = signature_.extent("the offset");
    }
    builder_.set_location(name.location);
    const std::string text(name.text);
    scope_[text] = by_value ? builder_.sized_scalar(text, type.dtype, std::move(contract), range)
                            : builder_.sized_input(text, type.dtype, shape, std::move(strides),
                                                   offset, std::move(contract), range);
  }

  void contract_item(const Token& key, DType dtype, Contract& contract, Extents& sized_range) {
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
    if (key.text == "range" && read_sized_range(sized_range)) return;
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

  /// False, with nothing taken, unless the ends are integers and a size bears on them.
  bool read_sized_range(Extents& range) {
    const Lexer start = lexer_;
    std::vector<Term> ends;
    lexer_.read_list("[", [&] { ends.push_back(signature_.expression()); });
    const auto is_sized = [](const Term& end) { return std::holds_alternative<Extent>(end); };
    lexer_ = start;
    if (ends.size() != 2 || std::ranges::none_of(ends, is_sized)) return false;
    range = signature_.extents("an end of a range with a size");
    return true;
  }

  void assignment() {
    if (lexer_.at("}") || lexer_.peek().kind == TokenKind::file_end) {
      fail_at(lexer_.peek().location,
              fmt::format("the kernel '{}' ends without a 'return'", name_.text));
    }
    parse_assignment(lexer_, scope_, body_, builder_);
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

Graph parse_kernel(Lexer& lexer, const Token& name, const Scope& params, Functions& functions,
                   const OpRegistry& registry) {
  return KernelParser(lexer, name, params, functions, registry).parse();
}

void skip_line_ends(Lexer& lexer) {
  while (lexer.peek().kind == TokenKind::line_end) lexer.take();
}

}  // namespace kw::syntax
