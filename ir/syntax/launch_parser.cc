#include "ir/syntax/launch_parser.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "ir/syntax/keys.h"
#include "ir/syntax/tensor_map_parser.h"

namespace kw::syntax {
namespace {

class LaunchParser {
 public:
  LaunchParser(Lexer& lexer, ExpressionParser& expressions, const Scope& params,
               std::span<const Buffer> buffers)
      : lexer_(lexer), expressions_(expressions), params_(params), buffers_(buffers) {}

  Launch parse() {
    Launch launch = named("the name of a __global__ function");
    lexer_.read_list("(", [&] { launch.arguments.push_back(argument()); });
    constexpr auto kKeys = std::to_array<std::string_view>(
        {"grid", "block", "shared", "cluster", "overlap", "cooperative"});
    std::set<std::string_view> seen;
    read_options(lexer_, kKeys, seen, [&](std::string_view key) {
      if (key == "shared") {
        launch.dynamic_shared_bytes =
            expressions_.integer_within("the shared memory", 0, UINT32_MAX);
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
    return launch;
  }

  Launch parse_call() {
    Launch call = named("the name of a host function");
    call.is_call = true;
    lexer_.read_list("(", [&] {
      if (!lexer_.at("stream") || std::ranges::count(buffers_, "stream", &Buffer::name) != 0)
        return call.arguments.push_back(argument());
      const Token stream = lexer_.take();
      if (call.stream_at) fail_at(stream.location, "the call has 'stream' already");
      call.stream_at = call.arguments.size();
    });
    return call;
  }

 private:
  Launch named(std::string_view what) {
    Launch launch{.location = lexer_.peek().location};
    launch.kernel = lexer_.peek().kind == TokenKind::string
                        ? lexer_.expect_string("")
                        : std::string(lexer_.expect_name(what).text);
    if (launch.kernel.empty()) fail_at(launch.location, "the kernel's name is empty");
    if (lexer_.at("<") || lexer_.at("<<") || lexer_.at(":")) {
      fail_at(launch.location,
              "a name with '<' or '::' goes in quotes, as in \"ns::sum<float, 4>\"");
    }
    return launch;
  }

  BufferArgument pointer() {
    const Token name = lexer_.take();
    BufferArgument pointer{buffer_index(name, buffers_)};
    if (lexer_.at("-")) fail_at(lexer_.peek().location, "a pointer cannot lie before its buffer");
    if (!lexer_.accept("+")) return pointer;
    const Buffer& buffer = buffers_[pointer.index];
    if (buffer.role == BufferRole::scalar) {
      fail_at(name.location, fmt::format("'{}' is passed by value, so it takes no '+'", name.text));
    }
    pointer.offset = expressions_.integer_within(fmt::format("an offset into '{}'", name.text), 0,
                                                 buffer.elements);
    return pointer;
  }

  StructArgument tensor_map() {
    const SourceLocation where = lexer_.take().location;
    const Token open = lexer_.take();
    const BufferArgument start = pointer();
    const TensorMap map =
        parse_tensor_map(lexer_, expressions_, buffers_[start.index], start.offset, where);
    lexer_.close(open);
    return tensor_map_argument(start, map);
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
    if (first.text == "tensor_map" && lexer_.peek(1).text == "(") return tensor_map();
    if (first.kind == TokenKind::name && lexer_.peek(1).text == "(") {
      const DType dtype = expressions_.dtype();
      const Token open = lexer_.take();
      const Scalar value = expressions_.scalar(dtype);
      lexer_.close(open);
      return value;
    }
    if (first.kind != TokenKind::name ||
        (params_.contains(first.text) &&
         std::ranges::count(buffers_, first.text, &Buffer::name) == 0)) {
      lexer_.fail_expecting("a buffer, or a scalar with its type, as in i32(17)");
    }
    return pointer();
  }

  Dim3 extents(std::string_view key) {
    const SourceLocation where = lexer_.peek().location;
    std::vector<std::uint32_t> items;
    const auto read = [&] {
      items.push_back(
          expressions_.integer_within(fmt::format("an extent of the {}", key), 1, UINT32_MAX));
    };
    lexer_.at("[") ? lexer_.read_list("[", read) : read();
    if (items.empty() || items.size() > 3) {
      fail_at(where, fmt::format("the {} has one, two or three extents", key));
    }
    items.resize(3, 1);
    return {items[0], items[1], items[2]};
  }

  bool truth(std::string_view key) {
    const SourceLocation where = lexer_.peek().location;
    const Literal value = expressions_.number();
    if (const auto* given = std::get_if<bool>(&value)) return *given;
    fail_at(where, fmt::format("'{}' is true or false, not {}", key, format_literal(value)));
  }

  Lexer& lexer_;
  ExpressionParser& expressions_;
  const Scope& params_;
  std::span<const Buffer> buffers_;
};

}  // namespace

Launch parse_launch(Lexer& lexer, ExpressionParser& expressions, const Scope& params,
                    std::span<const Buffer> buffers) {
  return LaunchParser(lexer, expressions, params, buffers).parse();
}

Launch parse_call(Lexer& lexer, ExpressionParser& expressions, const Scope& params,
                  std::span<const Buffer> buffers) {
  return LaunchParser(lexer, expressions, params, buffers).parse_call();
}

std::uint32_t buffer_index(const Token& name, std::span<const Buffer> buffers) {
  std::vector<std::string_view> names;
  names.reserve(buffers.size());
  for (const Buffer& buffer : buffers) names.emplace_back(buffer.name);
  const auto found = std::ranges::find(names, name.text);
  if (found == names.end()) fail_unknown(name, "buffer", names);
  if (std::ranges::count(names, name.text) > 1) {
    fail_at(name.location, fmt::format("'{}' names an input and an output; rename one", name.text));
  }
  return found - names.begin();
}

}  // namespace kw::syntax
