#include "ir/syntax/parser.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>

#include "ir/dtype.h"
#include "ir/sized_call.h"
#include "ir/sizes.h"
#include "ir/syntax/function_parser.h"
#include "ir/syntax/kernel_parser.h"
#include "ir/syntax/size_parser.h"
#include "support/limits.h"
#include "support/suggest.h"

namespace kw {
namespace syntax {
namespace {

constexpr std::int64_t kLanguageVersion = 1;

/// The value that the caller gives a param, which must be of the kind that its default is.
Term parse_override(const Token& name, const Term& default_value, const std::string& text,
                    GraphBuilder& constants) {
  const bool is_dtype = std::holds_alternative<DType>(default_value);
  const bool is_real = std::get_if<Real>(std::get_if<Literal>(&default_value)) != nullptr;
  try {
    Lexer lexer(std::make_shared<const SourceFile>(SourceFile{"", text}));
    const Scope no_names;
    ExpressionParser parser(lexer, no_names, constants);
    Term value = is_dtype  ? Term(parser.dtype())
                 : is_real ? Literal(to_real(parser.number()))
                           : Literal(WideInt{parser.integer("a param")});
    if (lexer.peek().kind != TokenKind::file_end) lexer.fail_expecting("the end of the value");
    return value;
  } catch (const InputError&) {
    // The text is in no file, so the place to show is the param's.
    fail_at(name.location,
            fmt::format("cannot set the param '{}' to '{}', which is not {}{}", name.text, text,
                        is_dtype  ? "a dtype"
                        : is_real ? "a number"
                                  : "a 64-bit integer",
                        is_dtype ? did_you_mean(text, dtype_spellings()) : ""));
  }
}

/// Reads the statements at the top level of a file.
class FileParser {
 public:
  FileParser(std::shared_ptr<const SourceFile> file, const OpRegistry& registry,
             const ParseOptions& options)
      : lexer_(std::move(file)),
        options_(options),
        constants_("constants", registry),
        expressions_(lexer_, params_, constants_, &functions_),
        result_{.path = lexer_.peek().location.file->path} {}

  ParsedFile parse() && {
    skip_line_ends(lexer_);
    if (lexer_.accept("version")) {
      version();
      end_statement();
    }
    while (lexer_.peek().kind != TokenKind::file_end) {
      statement();
      end_statement();
    }
    if (result_.kernels.empty()) fail_at(lexer_.peek().location, "the file has no kernel");
    return std::move(result_);
  }

 private:
  void statement() {
    if (lexer_.peek().kind != TokenKind::name) lexer_.fail_expecting("'kernel' or 'param'");
    const Token keyword = lexer_.take();
    if (keyword.text == "kernel") return kernel();
    if (keyword.text == "param") return param();
    if (keyword.text == "function")
      return functions_.define(lexer_, declare("function", function_lines_), params_, expressions_);
    if (keyword.text == "size") return size();
    if (keyword.text == "version")
      fail_at(keyword.location, "'version' must be the first statement");
    if (keyword.text == "implement") return implement();
    constexpr auto kKeywords = std::to_array<std::string_view>(
        {"kernel", "param", "size", "function", "implement", "version"});
    fail_at(keyword.location, fmt::format("expected 'kernel' or 'param', but found '{}'{}",
                                          keyword.text, did_you_mean(keyword.text, kKeywords)));
  }

  void end_statement() {
    const TokenKind next = lexer_.peek().kind;
    if (next != TokenKind::line_end && next != TokenKind::file_end) {
      lexer_.fail_expecting("the end of the line");
    }
    skip_line_ends(lexer_);
  }

  void version() {
    const SourceLocation where = lexer_.peek().location;
    if (lexer_.peek().kind != TokenKind::number) lexer_.fail_expecting("a number, as in version 1");
    const std::int64_t number = expressions_.integer("the version");
    if (number < 1) fail_at(where, "the language's versions start at 1");
    if (number > kLanguageVersion) {
      fail_at(where, fmt::format("the file needs version {} of the language, but this Kernwright "
                                 "reads up to version {}; use a newer Kernwright",
                                 number, kLanguageVersion));
    }
  }

  void param() {
    const Token name = declare("param", param_lines_);
    if (parse_dtype(name.text)) {
      fail_at(name.location, fmt::format("'{}' is a dtype and cannot name a param", name.text));
    }
    lexer_.expect("=");
    const Term value = param_default();
    params_.emplace(name.text, as_set(name, value));
    result_.params.emplace_back(name.text);
  }

  Term as_set(const Token& name, const Term& default_value) {
    const std::string* text = nullptr;
    for (const auto& [given, given_text] : options_.params) {
      if (given == name.text) text = &given_text;
    }
    return text == nullptr ? default_value : parse_override(name, default_value, *text, constants_);
  }

  void size() {
    const Token name = lexer_.expect_name("the size's name");
    if (parse_dtype(name.text)) {
      fail_at(name.location, fmt::format("'{}' is a dtype and cannot name a size", name.text));
    }
    lexer_.expect("=");
    Size size = parse_size(lexer_, expressions_, name);
    size.value = as_extent(as_set(name, to_term(Extent(size.typical))))->hint();
    located_at(name.location, [&] { check_size(size, size.value); });
    // Kernels that are printed one after another each declare their sizes.
    if (std::ranges::count(sizes_, size) != 0) return;
    note_declared(name, "param or size", param_lines_);
    params_.emplace(name.text, to_term(Extent(size)));
    result_.params.emplace_back(name.text);
    sizes_.push_back(std::move(size));
  }

  Term param_default() {
    const Token first = lexer_.peek();
    if (!params_.contains(first.text) && first.kind == TokenKind::name &&
        lexer_.peek(1).kind != TokenKind::symbol && nearest_name(first.text, dtype_spellings())) {
      return expressions_.dtype();
    }
    Term value = expressions_.expression();
    const auto* literal = std::get_if<Literal>(&value);
    if (std::holds_alternative<SizedReal>(value)) {
      fail_at(first.location, "a float param cannot depend on a size; compute it in the kernel");
    }
    if (!std::holds_alternative<DType>(value) && !std::holds_alternative<Extent>(value) &&
        (literal == nullptr || std::holds_alternative<bool>(*literal))) {
      fail_at(first.location,
              fmt::format("a param must be a number or a dtype, but is {}", describe(value)));
    }
    return value;
  }

  void kernel() {
    const Token name = declare("kernel", kernel_lines_);
    result_.kernels.push_back(
        parse_kernel(lexer_, name, params_, functions_, constants_.registry()));
    ops_ += result_.kernels.back().nodes.size();
    if (ops_ > kMaxFileOps) {
      fail_at(name.location,
              fmt::format("the file has more than the limit of {} ops; split it", kMaxFileOps));
    }
  }

  void implement() {
    const Token name = declare("implementation", implementation_lines_);
    const auto graph = std::ranges::find(result_.kernels, name.text, &Graph::name);
    if (graph == result_.kernels.end()) {
      std::vector<std::string_view> names;
      names.reserve(result_.kernels.size());
      for (const Graph& kernel : result_.kernels) names.emplace_back(kernel.name);
      fail_at(name.location, fmt::format("there is no kernel '{}' above this line to implement{}",
                                         name.text, did_you_mean(name.text, names)));
    }
    implement_graph(lexer_, *graph, params_, constants_.registry(), options_);
  }

  using Lines = std::map<std::string_view, int>;

  Token declare(std::string_view what, Lines& declared) {
    Token name = lexer_.expect_name(fmt::format("the {}'s name", what));
    note_declared(name, what, declared);
    return name;
  }

  static void note_declared(const Token& name, std::string_view what, Lines& declared) {
    const auto [earlier, is_new] = declared.emplace(name.text, name.location.line);
    if (!is_new) {
      fail_at(name.location, fmt::format("the {} '{}' is already defined on line {}", what,
                                         name.text, earlier->second));
    }
  }

  Lexer lexer_;
  const ParseOptions& options_;
  Scope params_;
  Functions functions_;
  /// For expressions outside kernels. Its graph is never used, since they must fold.
  GraphBuilder constants_;
  ExpressionParser expressions_;
  std::vector<Size> sizes_;
  Lines param_lines_;
  Lines function_lines_;
  Lines kernel_lines_;
  Lines implementation_lines_;
  std::size_t ops_ = 0;
  ParsedFile result_;
};

void check_overrides(std::span<const ParsedFile> files, const ParseOptions& options) {
  std::vector<std::string_view> declared;
  for (const ParsedFile& file : files) {
    for (const std::string& name : file.params) {
      if (std::ranges::find(declared, name) == declared.end()) declared.emplace_back(name);
    }
  }
  for (const auto& [name, text] : options.params) {
    if (std::ranges::find(declared, name) != declared.end()) continue;
    std::string hint = did_you_mean(name, declared);
    if (hint.empty() && !declared.empty()) hint = "; the params are " + join_names(declared);
    throw InputError(fmt::format("there is no param '{}' in {}{}", name,
                                 files.size() == 1 ? files[0].path : "any of the files", hint));
  }
}

std::shared_ptr<const SourceFile> read_source(const std::string& path) {
  return std::make_shared<const SourceFile>(
      SourceFile{path, read_file_up_to(path, kMaxSourceBytes)});
}

}  // namespace
}  // namespace syntax

std::vector<Graph> parse(std::shared_ptr<const SourceFile> file, const OpRegistry& registry,
                         const ParseOptions& options) {
  ParsedFile parsed = syntax::FileParser(std::move(file), registry, options).parse();
  syntax::check_overrides({&parsed, 1}, options);
  return std::move(parsed.kernels);
}

std::vector<Graph> parse_text(std::string text, const OpRegistry& registry,
                              const ParseOptions& options) {
  return parse(std::make_shared<const SourceFile>(SourceFile{"<text>", std::move(text)}), registry,
               options);
}

std::vector<Graph> parse_file(const std::string& path, const OpRegistry& registry,
                              const ParseOptions& options) {
  return parse(syntax::read_source(path), registry, options);
}

std::vector<ParsedFile> parse_files(std::span<const std::string> paths, const OpRegistry& registry,
                                    const ParseOptions& options) {
  std::vector<ParsedFile> files;
  for (const std::string& path : paths) {
    files.push_back(syntax::FileParser(syntax::read_source(path), registry, options).parse());
  }
  syntax::check_overrides(files, options);
  return files;
}

}  // namespace kw
