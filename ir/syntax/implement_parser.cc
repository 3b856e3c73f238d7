#include "ir/syntax/implement_parser.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <set>

#include "ir/contract.h"
#include "ir/in_place.h"
#include "ir/rules.h"
#include "ir/signature.h"
#include "ir/syntax/assume_parser.h"
#include "ir/syntax/kernel_parser.h"
#include "ir/syntax/keys.h"
#include "ir/syntax/launch_parser.h"
#include "support/compiler_options.h"
#include "support/files.h"
#include "support/text.h"

namespace kw::syntax {
namespace {

bool passes_buffer(const std::vector<Argument>& arguments, std::uint32_t index) {
  return std::ranges::any_of(arguments, [&](const Argument& argument) {
    if (const auto* structure = std::get_if<StructArgument>(&argument)) {
      return passes_buffer(structure->members, index);
    }
    const auto* pointer = std::get_if<BufferArgument>(&argument);
    return pointer != nullptr && pointer->index == index;
  });
}

class ImplementParser {
 public:
  ImplementParser(Lexer& lexer, const Graph& graph, const Scope& params, const OpRegistry& registry)
      : lexer_(lexer),
        graph_(graph),
        params_(params),
        constants_("constants", registry),
        expressions_(lexer, params, constants_) {
    result_.numerics.foreign = true;
    result_.buffers = argument_buffers(graph);
    for (Buffer& buffer : result_.buffers) buffer.placement = kAllocationAlignment;
    for (std::size_t i = 0; i < graph.inputs.size(); ++i) {
      const int align = graph.inputs[i].contract.align;
      if (align != 0) result_.buffers[i].placement = result_.buffers[i].alignment = align;
    }
  }

  Implementation parse() && {
    lexer_.expect("from");
    result_.source.location = lexer_.peek().location;
    result_.source.path = path("the source file in quotes, as in \"kernel.cu\"");
    while (lexer_.accept(",")) {
      skip_line_ends(lexer_);
      const SourceLocation where = lexer_.peek().location;
      const ForeignSource next{path("another source file in quotes")};
      if (next.is_compiled() || result_.source.is_compiled())
        fail_at(where, "compiled code must be the block's only file");
      result_.source.more_paths.push_back(next.path);
    }
    skip_line_ends(lexer_);
    lexer_.expect("{");
    for (skip_line_ends(lexer_); !lexer_.at("}"); skip_line_ends(lexer_)) {
      statement();
      if (!at_statement_end()) lexer_.fail_expecting("the end of the line");
    }
    const Token close = lexer_.take();
    if (result_.launches.empty()) fail_at(close.location, "the 'implement' block has no 'launch'");
    check_results_are_not_written(close);
    return std::move(result_);
  }

 private:
  bool at_statement_end() { return lexer_.peek().kind == TokenKind::line_end || lexer_.at("}"); }

  void launch(const Token& keyword) {
    const auto parse = keyword.text == "call" ? parse_call : parse_launch;
    result_.launches.push_back(parse(lexer_, expressions_, params_, result_.buffers));
    if (result_.launches.back().is_call != result_.launches[0].is_call)
      fail_at(keyword.location, "a block has either 'launch' or 'call' statements, not both");
  }

  void statement() {
    if (lexer_.peek().kind != TokenKind::name) lexer_.fail_expecting("a statement or '}'");
    const Token keyword = lexer_.take();
    if (is_one_of(keyword.text, {"define", "include", "options", "build", "call"}) &&
        result_.source.is_compiled()) {
      fail_at(keyword.location, fmt::format("'{}' has no effect on compiled code", keyword.text));
    }
    if (keyword.text == "define") return define();
    if (keyword.text == "options") return compiler_options();
    if (keyword.text == "build") return build(keyword);
    if (keyword.text == "assume")
      return parse_assumptions(lexer_, expressions_, assumed_, result_.numerics);
    if (keyword.text == "buffer") return buffer();
    if (keyword.text == "fill") return fill();
    if (keyword.text == "result") return result();
    if (is_one_of(keyword.text, {"launch", "call"})) return launch(keyword);
    if (keyword.text != "include") {
      constexpr auto kKeywords =
          std::to_array<std::string_view>({"define", "include", "options", "build", "assume",
                                           "buffer", "fill", "result", "launch", "call"});
      fail_unknown(keyword, "statement", kKeywords);
    }
    result_.source.include_folders.push_back(path("a folder in quotes"));
  }

  /// Empty, or with a slash at its end.
  std::string own_folder() {
    const std::string& file = lexer_.peek().location.file->path;
    return file.substr(0, file.rfind('/') + 1);
  }

  /// Absolute, so that it means the same wherever the block is printed or sent.
  std::string path(std::string_view role) {
    const std::string folder = own_folder();
    const std::string written = lexer_.expect_string(role);
    return absolute_path(written.starts_with('/') ? written : folder + written);
  }

  void compiler_options() {
    const std::string folder = own_folder() + '.';
    const std::vector<std::string> words =
        split_words(lexer_.expect_string("the compiler's options in quotes"));
    for (std::string& word : with_absolute_paths(words, folder))
      result_.source.options.push_back(std::move(word));
  }

  void build(const Token& keyword) {
    if (result_.source.build) fail_at(keyword.location, "the block already has a 'build'");
    result_.source.build = path("a compile_commands.json in quotes");
  }

  void define() {
    const Token name = lexer_.expect_name("the macro's name");
    if (std::ranges::count(result_.source.macros, name.text, &Macro::name) != 0) {
      fail_at(name.location, fmt::format("the macro '{}' is already defined", name.text));
    }
    Macro macro{std::string(name.text), "1"};
    if (!at_statement_end()) {
      lexer_.expect("=");
      macro.value = macro_value();
    }
    result_.source.macros.push_back(std::move(macro));
  }

  Macro::Value macro_value() {
    if (lexer_.peek().kind == TokenKind::string) return lexer_.expect_string("");
    // The two type names of C++ that are also another library's names for dtypes mean the same.
    const Token first = lexer_.peek();
    if (!params_.contains(first.text) && (first.text == "float" || first.text == "int")) {
      return std::string(lexer_.take().text);
    }
    const Term term = expressions_.expression();
    if (const auto* dtype = std::get_if<DType>(&term)) return *dtype;
    const auto* literal = std::get_if<Literal>(&term);
    if (literal == nullptr) {
      fail_at(first.location, fmt::format("a macro is a number, a dtype or text in quotes, not {}",
                                          describe(term)));
    }
    if (!std::holds_alternative<Real>(*literal)) return format_literal(*literal);
    std::string text = to_string(adopt_dtype(*literal, DType::f64));
    if (text.ends_with("inf") || text.ends_with("nan")) {
      fail_at(first.location,
              "C++ has no literal for this; write it in quotes, as in \"INFINITY\"");
    }
    return text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
  }

  void buffer() {
    const Token name = lexer_.expect_name("the buffer's name");
    if (std::ranges::count(result_.buffers, name.text, &Buffer::name) != 0) {
      fail_at(name.location, fmt::format("there is already a buffer named '{}'", name.text));
    }
    if (!lexer_.accept(":")) lexer_.fail_expecting("':' and a type, as in partial: f32[4]");
    TensorType type{expressions_.dtype()};
    type.shape = expressions_.list("an extent");
    located_at(name.location, [&] { check_type(type); });
    result_.buffers.push_back(
        {std::string(name.text), BufferRole::scratch, type.dtype, element_count(type.shape)});
    result_.buffers.back().placement = kAllocationAlignment;
  }

  void fill() {
    const Token name = lexer_.expect_name("a buffer's name");
    Buffer& buffer = result_.buffers[buffer_index(name, result_.buffers)];
    if ((buffer.is_argument() && buffer.role != BufferRole::output) || buffer.fill) {
      fail_at(name.location, fmt::format("cannot fill '{}', which is {}", name.text,
                                         buffer.fill ? "filled already" : "an input"));
    }
    lexer_.expect("=");
    buffer.fill = expressions_.scalar(buffer.dtype);
  }

  void result() {
    const Token name = lexer_.expect_name("an output's name");
    std::vector<std::string_view> outputs;
    outputs.reserve(graph_.outputs.size());
    for (const Output& output : graph_.outputs) outputs.emplace_back(output.name);
    const auto found = std::ranges::find(outputs, name.text);
    if (found == outputs.end()) fail_unknown(name, "output", outputs);
    const std::size_t position = found - outputs.begin();
    Buffer& output = result_.buffers[output_buffers(graph_)[position]];
    if (output.copied_from) {
      fail_at(name.location, fmt::format("'{}' already has a 'result'", name.text));
    }
    lexer_.expect("from");
    const Token holder_name = lexer_.expect_name("a buffer's name");
    BufferArgument source{buffer_index(holder_name, result_.buffers)};
    Buffer& holder = result_.buffers[source.index];
    constexpr std::string_view kKeys[] = {"offset"};
    std::set<std::string_view> seen;
    read_options(lexer_, kKeys, seen, [&](std::string_view) {
      source.offset = expressions_.integer_within("the offset", 0, kMaxElements);
    });
    const auto refuse = [&](const std::string& reason) {
      fail_at(holder_name.location,
              fmt::format("cannot take '{}' from '{}': {}", name.text, holder.name, reason));
    };
    if (&holder == &output) refuse("that is its own buffer");
    if (is_strided(graph_, graph_.outputs[position])) {
      refuse("it goes into an input with strides or an offset");
    }
    if (holder.role == BufferRole::scalar) refuse("that input is passed by value");
    if (holder.dtype != output.dtype && !holder.is_raw_bytes()) {
      refuse(fmt::format("one is {} and the other {}", to_string(output.dtype),
                         to_string(holder.dtype)));
    }
    if (source.offset * size_of(holder.dtype) + output.bytes() > holder.bytes()) {
      refuse(fmt::format("{} element(s) at offset {} reach past its {}",
                         output.bytes() / size_of(holder.dtype), source.offset, holder.elements));
    }
    if (holder.role == BufferRole::input) holder.role = BufferRole::in_place;
    output.copied_from = source;
  }

  /// The copy would hide what anything else puts into such an output.
  void check_results_are_not_written(const Token& close) const {
    const std::vector<Buffer>& buffers = result_.buffers;
    const auto refuse = [&](const SourceLocation& where, const Buffer& output, const char* use) {
      fail_at(where, fmt::format("'{}' comes from '{}', so it cannot be {}", output.name,
                                 buffers[output.copied_from->index].name, use));
    };
    for (std::uint32_t index = 0; index < buffers.size(); ++index) {
      const Buffer& output = buffers[index];
      if (!output.copied_from) continue;
      const Buffer& holder = buffers[output.copied_from->index];
      if (holder.copied_from) refuse(close.location, holder, "the source of another result");
      if (output.fill) refuse(close.location, output, "filled");
      for (const Launch& launch : result_.launches) {
        if (output.role == BufferRole::output && passes_buffer(launch.arguments, index)) {
          refuse(launch.location, output, "an argument");
        }
      }
    }
  }

  Lexer& lexer_;
  const Graph& graph_;
  const Scope& params_;
  GraphBuilder constants_;
  ExpressionParser expressions_;
  std::set<std::string_view> assumed_;
  Implementation result_;
};

}  // namespace

std::shared_ptr<const Implementation> parse_implementation(Lexer& lexer, const Graph& graph,
                                                           const Scope& params,
                                                           const OpRegistry& registry) {
  return std::make_shared<const Implementation>(
      ImplementParser(lexer, graph, params, registry).parse());
}

}  // namespace kw::syntax
