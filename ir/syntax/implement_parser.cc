#include "ir/syntax/implement_parser.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <set>

#include "ir/contract.h"
#include "ir/dtype.h"
#include "ir/rules.h"
#include "ir/signature.h"
#include "ir/syntax/kernel_parser.h"
#include "ir/syntax/keys.h"
#include "support/files.h"

namespace kw::syntax {
namespace {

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

  void statement() {
    if (lexer_.peek().kind != TokenKind::name) lexer_.fail_expecting("a statement or '}'");
    const Token keyword = lexer_.take();
    if ((keyword.text == "define" || keyword.text == "include") && result_.source.is_compiled()) {
      fail_at(keyword.location, fmt::format("'{}' has no effect on compiled code", keyword.text));
    }
    if (keyword.text == "define") return define();
    if (keyword.text == "assume") return assume();
    if (keyword.text == "buffer") return buffer();
    if (keyword.text == "fill") return fill();
    if (keyword.text == "result") return result();
    if (keyword.text == "launch") return launch();
    if (keyword.text != "include") {
      constexpr auto kKeywords = std::to_array<std::string_view>(
          {"define", "include", "assume", "buffer", "fill", "result", "launch"});
      fail_unknown(keyword, "statement", kKeywords);
    }
    result_.source.include_folders.push_back(path("a folder in quotes"));
  }

  /// Absolute, so that it means the same wherever the block is printed or sent.
  std::string path(std::string_view role) {
    const std::string& file = lexer_.peek().location.file->path;
    const std::string folder = file.substr(0, file.rfind('/') + 1);
    const std::string written = lexer_.expect_string(role);
    return absolute_path(written.starts_with('/') ? written : folder + written);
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

  /// Reads `key=value` pairs to the end of the statement.
  template <class ReadValue>
  void options(std::span<const std::string_view> keys, std::set<std::string_view>& seen,
               ReadValue read_value) {
    while (lexer_.peek().kind == TokenKind::name) {
      const Token key = take_key(lexer_, keys, seen);
      lexer_.expect("=");
      read_value(key.text);
    }
  }

  std::int64_t integer_within(std::string_view role, std::int64_t least, std::int64_t most) {
    const SourceLocation where = lexer_.peek().location;
    const std::int64_t value = expressions_.integer(role);
    if (value < least || value > most) {
      fail_at(where, fmt::format("{} must be from {} to {}, but is {}", role, least, most, value));
    }
    return value;
  }

  /// Whether the next word is `yes`. It must be that or `no`.
  bool choice(std::string_view no, std::string_view yes) {
    if (lexer_.accept(yes)) return true;
    if (!lexer_.accept(no)) lexer_.fail_expecting(fmt::format("'{}' or '{}'", no, yes));
    return false;
  }

  bool truth(std::string_view key) {
    const SourceLocation where = lexer_.peek().location;
    const Literal value = expressions_.number();
    if (const auto* given = std::get_if<bool>(&value)) return *given;
    fail_at(where, fmt::format("'{}' is true or false, not {}", key, format_literal(value)));
  }

  double tolerance(std::string_view key) {
    const SourceLocation where = lexer_.peek().location;
    const Literal given = expressions_.number();
    const double value = to_real(given).nearest;
    // With an rtol of 1, a result of 0 is always right.
    const double limit = key == "rtol" ? 1 : INFINITY;
    if (std::holds_alternative<bool>(given) || !(value >= 0 && value < limit)) {
      fail_at(where, fmt::format("{} must be at least 0 and less than {}, but is {}", key, limit,
                                 format_literal(given)));
    }
    return value;
  }

  void assume() {
    constexpr auto kKeys = std::to_array<std::string_view>(
        {"depth", "rescales", "accumulate", "math", "ties", "casts", "rtol", "atol"});
    if (at_statement_end()) lexer_.fail_expecting("an assumption, as in depth=16");
    Numerics& numerics = result_.numerics;
    options(kKeys, assumed_, [&](std::string_view key) {
      const Token value = lexer_.peek();
      if (key == "depth") {
        numerics.depth = integer_within("the depth", 1, kMaxElements);
      } else if (key == "rescales") {
        numerics.rescales = integer_within("rescales", 1, kMaxElements);
      } else if (key == "accumulate") {
        numerics.accumulator = expressions_.dtype();
        if (!is_float(*numerics.accumulator) || is_fp8(*numerics.accumulator)) {
          fail_at(value.location, "an accumulator is f16, bf16, f32 or f64");
        }
      } else if (key == "math") {
        numerics.math = choice("strict", "fast") ? MathMode::fast : MathMode::strict;
      } else if (key == "ties") {
        numerics.any_ties = choice("first", "any");
      } else if (key == "casts") {
        numerics.exact_casts = choice("optional", "exact");
      } else {
        (key == "rtol" ? numerics.rtol : numerics.atol) = tolerance(key);
      }
    });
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

  std::uint32_t buffer_index(const Token& name) {
    std::vector<std::string_view> names;
    names.reserve(result_.buffers.size());
    for (const Buffer& buffer : result_.buffers) names.emplace_back(buffer.name);
    const auto found = std::ranges::find(names, name.text);
    if (found == names.end()) fail_unknown(name, "buffer", names);
    if (std::ranges::count(names, name.text) > 1) {
      fail_at(name.location,
              fmt::format("'{}' names an input and an output; rename one", name.text));
    }
    return found - names.begin();
  }

  Scalar scalar(DType dtype) {
    const SourceLocation where = lexer_.peek().location;
    const Literal literal = expressions_.number();
    return located_at(where, [&] { return adopt_dtype(literal, dtype); });
  }

  void fill() {
    const Token name = lexer_.expect_name("a buffer's name");
    Buffer& buffer = result_.buffers[buffer_index(name)];
    if ((buffer.is_argument() && buffer.role != BufferRole::output) || buffer.fill) {
      fail_at(name.location, fmt::format("cannot fill '{}', which is {}", name.text,
                                         buffer.fill ? "filled already" : "an input"));
    }
    lexer_.expect("=");
    buffer.fill = scalar(buffer.dtype);
  }

  void result() {
    const Token name = lexer_.expect_name("an output's name");
    std::vector<std::string_view> outputs;
    outputs.reserve(graph_.outputs.size());
    for (const Output& output : graph_.outputs) outputs.emplace_back(output.name);
    const auto found = std::ranges::find(outputs, name.text);
    if (found == outputs.end()) fail_unknown(name, "output", outputs);
    Buffer& output = result_.buffers[output_buffers(graph_)[found - outputs.begin()]];
    if (output.copied_from) {
      fail_at(name.location, fmt::format("'{}' already has a 'result'", name.text));
    }
    lexer_.expect("from");
    const Token holder_name = lexer_.expect_name("a buffer's name");
    BufferArgument source{buffer_index(holder_name)};
    Buffer& holder = result_.buffers[source.index];
    constexpr std::string_view kKeys[] = {"offset"};
    std::set<std::string_view> seen;
    options(kKeys, seen, [&](std::string_view) {
      source.offset = integer_within("the offset", 0, kMaxElements);
    });
    const auto refuse = [&](const std::string& reason) {
      fail_at(holder_name.location,
              fmt::format("cannot take '{}' from '{}': {}", name.text, holder.name, reason));
    };
    if (&holder == &output) refuse("that is its own buffer");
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
    for (std::uint32_t index = 0; index < result_.buffers.size(); ++index) {
      const Buffer& output = result_.buffers[index];
      if (!output.copied_from) continue;
      const Buffer& holder = result_.buffers[output.copied_from->index];
      const auto passed = passed_.find(index);
      const bool is_passed = output.role == BufferRole::output && passed != passed_.end();
      if (is_passed || output.fill || holder.copied_from) {
        fail_at(is_passed ? passed->second : close.location,
                fmt::format("'{}' comes from '{}', so it is not {}",
                            holder.copied_from ? holder.name : output.name,
                            holder.copied_from ? result_.buffers[holder.copied_from->index].name
                                               : holder.name,
                            holder.copied_from ? "a source of results" : "filled or passed"));
      }
    }
  }

  BufferArgument pointer() {
    const Token name = lexer_.take();
    BufferArgument pointer{buffer_index(name)};
    passed_.emplace(pointer.index, name.location);
    if (lexer_.at("-")) fail_at(lexer_.peek().location, "a pointer cannot lie before its buffer");
    if (!lexer_.accept("+")) return pointer;
    const Buffer& buffer = result_.buffers[pointer.index];
    if (buffer.role == BufferRole::scalar) {
      fail_at(name.location, fmt::format("'{}' is passed by value, so it takes no '+'", name.text));
    }
    pointer.offset =
        integer_within(fmt::format("an offset into '{}'", name.text), 0, buffer.elements);
    return pointer;
  }

  Argument argument(int nesting = 0) {
    const Token first = lexer_.peek();
    if (lexer_.at("{")) {
      constexpr int kMaxNesting = 32;
      if (nesting == kMaxNesting) {
        fail_at(first.location, fmt::format("structures nest at most {} deep", kMaxNesting));
      }
      StructArgument structure;
      lexer_.read_list("{", [&] { structure.members.push_back(argument(nesting + 1)); });
      return structure;
    }
    if (first.kind == TokenKind::name && lexer_.peek(1).text == "(") {
      const DType dtype = expressions_.dtype();
      const Token open = lexer_.take();
      const Scalar value = scalar(dtype);
      lexer_.close(open);
      return value;
    }
    if (first.kind != TokenKind::name ||
        (params_.contains(first.text) &&
         std::ranges::count(result_.buffers, first.text, &Buffer::name) == 0)) {
      lexer_.fail_expecting("a buffer, or a scalar with its type, as in i32(17)");
    }
    return pointer();
  }

  Dim3 extents(std::string_view key) {
    const SourceLocation where = lexer_.peek().location;
    std::vector<std::uint32_t> items;
    const auto read = [&] {
      items.push_back(integer_within(fmt::format("an extent of the {}", key), 1, UINT32_MAX));
    };
    lexer_.at("[") ? lexer_.read_list("[", read) : read();
    if (items.empty() || items.size() > 3) {
      fail_at(where, fmt::format("the {} has one, two or three extents", key));
    }
    items.resize(3, 1);
    return {items[0], items[1], items[2]};
  }

  void launch() {
    Launch launch{.location = lexer_.peek().location};
    launch.kernel = lexer_.peek().kind == TokenKind::string
                        ? lexer_.expect_string("")
                        : std::string(lexer_.expect_name("the name of a __global__ function").text);
    if (launch.kernel.empty()) fail_at(launch.location, "the kernel's name is empty");
    if (lexer_.at("<") || lexer_.at("<<") || lexer_.at(":")) {
      fail_at(launch.location,
              "a name with '<' or '::' goes in quotes, as in \"ns::sum<float, 4>\"");
    }
    lexer_.read_list("(", [&] { launch.arguments.push_back(argument()); });
    constexpr auto kKeys = std::to_array<std::string_view>(
        {"grid", "block", "shared", "cluster", "overlap", "cooperative"});
    std::set<std::string_view> seen;
    options(kKeys, seen, [&](std::string_view key) {
      if (key == "shared") {
        launch.dynamic_shared_bytes = integer_within("the shared memory", 0, UINT32_MAX);
      } else if (key == "overlap") {
        launch.dependence = truth(key) ? Dependence::overlapped : Dependence::serial;
      } else if (key == "cooperative") {
        launch.cooperative = truth(key);
      } else {
        (key == "grid"    ? launch.grid
         : key == "block" ? launch.block
                          : launch.cluster) = extents(key);
      }
    });
    for (const std::string_view key : {"grid", "block"}) {
      if (!seen.contains(key)) lexer_.fail_expecting(fmt::format("{}=[...]", key));
    }
    result_.launches.push_back(std::move(launch));
  }

  Lexer& lexer_;
  const Graph& graph_;
  const Scope& params_;
  GraphBuilder constants_;
  ExpressionParser expressions_;
  std::set<std::string_view> assumed_;
  /// Where each buffer is first an argument.
  std::map<std::uint32_t, SourceLocation> passed_;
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
