#include "ir/syntax/size_parser.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "ir/rules.h"
#include "ir/sized_call.h"
#include "ir/sizes.h"
#include "ir/syntax/implement_parser.h"
#include "ir/syntax/keys.h"

namespace kw::syntax {
namespace {

Scope scope_at(Scope scope, std::span<const Size> sizes) {
  for (auto& entry : scope) entry.second = at_values(entry.second, sizes);
  return scope;
}

std::shared_ptr<const Implementation> parse_block(Lexer& lexer, const Graph& graph,
                                                  const Scope& scope, const OpRegistry& registry) {
  auto block =
      std::make_shared<Implementation>(*parse_implementation(lexer, graph, scope, registry));
  for (Buffer& buffer : block->buffers) buffer.resize(buffer.elements);
  return block;
}

class KeptBlock final : public SizedImplementation {
 public:
  /// `lexer` is at the block's start, and `end` is the token after it.
  KeptBlock(Lexer lexer, const Token& end, const Graph& graph, Scope scope,
            const OpRegistry& registry, ParseOptions options)
      : lexer_(std::move(lexer)),
        scope_(std::move(scope)),
        registry_(registry),
        options_(std::move(options)) {
    std::set<std::string_view> declared;
    for (const Size& size : graph.sizes) declared.insert(size.name);
    Token last = lexer_.peek();
    for (Lexer rest = lexer_; rest.peek().text.data() != end.text.data();) {
      last = rest.take();
      const auto param = scope_.find(last.text);
      if (param == scope_.end() || !declared.insert(last.text).second) continue;
      text_ += fmt::format("param {} = {}\n", last.text, spelling(param->second, graph.sizes));
    }
    text_ += fmt::format("implement {} {}\n", graph.name,
                         std::string_view(lexer_.peek().text.begin(), last.text.end()));
  }

  std::shared_ptr<const Implementation> at(const Graph& graph,
                                           std::span<const Size> sizes) const override {
    Lexer lexer = lexer_;
    return parse_block(lexer, graph, scope_at(scope_, sizes), registry_);
  }

  std::string text() const override { return text_; }

  Assignments params() const override { return options_.params; }

 private:
  /// A size that only the block uses is a constant.
  static std::string spelling(const Term& term, const std::vector<Size>& sizes) {
    if (const auto* dtype = std::get_if<DType>(&term)) return std::string(to_string(*dtype));
    const auto* extent = std::get_if<Extent>(&term);
    if (extent == nullptr) return format_literal(std::get<Literal>(term));
    std::vector<Size> used = sizes;
    collect_sizes(*extent, used);
    for (std::size_t i = sizes.size(); i < used.size(); ++i)
      used[i] = pinned(used[i], used[i].value);
    return to_string(substitute(*extent, used));
  }

  Lexer lexer_;
  Scope scope_;
  const OpRegistry& registry_;
  ParseOptions options_;
  std::string text_;
};

}  // namespace

Size parse_size(Lexer& lexer, ExpressionParser& expressions, const Token& name) {
  const std::int64_t typical = expressions.integer("a size's typical value");
  IntList range = {1, std::int64_t{1} << 31};
  std::int64_t multiple = 1;
  constexpr std::string_view kKeys[] = {"range", "multiple"};
  std::set<std::string_view> seen;
  read_options(lexer, kKeys, seen, [&](std::string_view key) {
    const SourceLocation where = lexer.peek().location;
    if (key == "multiple") {
      multiple = expressions.integer("the multiple");
    } else if (range = expressions.list("an end of the range"); range.size() != 2) {
      fail_at(where, "a range has two ends, as in range=[1, 4097]");
    }
  });
  return located_at(name.location, [&] {
    return make_size(std::string(name.text), typical, range[0], range[1], multiple);
  });
}

std::string size_text(const Size& size) {
  return fmt::format("size {} = {} range=[{}, {}]{}\n", size.name, size.typical, size.lowest,
                     size.highest + 1,
                     size.multiple == 1 ? "" : fmt::format(" multiple={}", size.multiple));
}

void implement_graph(Lexer& lexer, Graph& graph, const Scope& params, const OpRegistry& registry,
                     const ParseOptions& options) {
  const Lexer start = lexer;
  graph.implementation = parse_block(lexer, graph, scope_at(params, {}), registry);
  if (graph.sizes.empty()) return;
  graph.reimplement =
      std::make_shared<KeptBlock>(start, lexer.peek(), graph, params, registry, options);
}

}  // namespace kw::syntax
