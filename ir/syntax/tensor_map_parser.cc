#include "ir/syntax/tensor_map_parser.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <map>

#include "ir/syntax/keys.h"

namespace kw::syntax {
namespace {

class TensorMapParser {
 public:
  TensorMapParser(const Buffer& buffer, const SourceLocation& where)
      : buffer_(buffer), where_(where) {
    map_.element = tensor_element(buffer.dtype);
  }

  void read(Lexer& lexer, ExpressionParser& expressions) {
    constexpr auto kKeys = std::to_array<std::string_view>(
        {"shape", "box", "strides", "steps", "swizzle", "fill", "round"});
    std::set<std::string_view> seen;
    while (lexer.accept(",")) {
      const std::string_view key = take_key(lexer, kKeys, seen).text;
      lexer.expect("=");
      if (key == "swizzle") {
        const std::int64_t bytes = expressions.integer("the swizzle");
        if (bytes != 0 && bytes != 32 && bytes != 64 && bytes != 128) {
          refuse("its swizzle must be 0, 32, 64 or 128 bytes");
        }
        map_.swizzle = std::bit_width(static_cast<std::uint32_t>(bytes / 32));
      } else if (key == "fill") {
        lexer.expect("nan");
        map_.fills_nan = 1;
      } else if (key == "round") {
        lexer.expect("tf32");
        if (buffer_.dtype != DType::f32) refuse("only f32 can be rounded to tf32");
        map_.element = TensorElement::tf32;
      } else {
        lists_[key] = expressions.list(fmt::format("the {}", key));
      }
    }
  }

  TensorMap finish(std::int64_t offset) {
    if (buffer_.role == BufferRole::scalar) refuse("that is passed by value");
    if (!lists_.contains("shape") || !lists_.contains("box")) {
      refuse("it needs shape=[...] and box=[...]");
    }
    const std::size_t rank = lists_["shape"].size();
    if (rank == 0 || rank > TensorMap::kMostAxes) refuse("it must have 1 to 5 axes");
    for (auto& [key, list] : lists_) {
      if (list.size() != rank) refuse(fmt::format("'{}' must have {} numbers", key, rank));
      std::ranges::reverse(list);
    }
    map_.last_axis = rank - 1;
    const std::int64_t width = size_of(buffer_.dtype);
    if (number("strides", 0, 1) != 1) refuse("its last stride must be 1");
    std::int64_t stride = 1;
    for (std::size_t axis = 0; axis < rank; ++axis) {
      map_.extents[axis] = number("shape", axis, 0);
      map_.box[axis] = number("box", axis, 0);
      map_.steps[axis] = number("steps", axis, 1);
      if (axis == 0) continue;
      stride = number("strides", axis, stride * map_.extents[axis - 1]);
      map_.strides[axis - 1] = stride * width;
    }
    if (offset * width % 16 != 0) refuse("its address must be a multiple of 16 bytes");
    if (const std::string problem = map_.problem(); !problem.empty()) refuse(problem);
    return map_;
  }

 private:
  [[noreturn]] void refuse(const std::string& problem) const {
    fail_at(where_, fmt::format("this cannot be a tensor map of '{}': {}", buffer_.name, problem));
  }

  std::int64_t number(std::string_view key, std::size_t axis, std::int64_t otherwise) const {
    const auto given = lists_.find(key);
    const std::int64_t value = given == lists_.end() ? otherwise : given->second[axis];
    if (value < 0 || value > INT32_MAX) {
      refuse(fmt::format("'{}' must have numbers from 0 to 2^31 - 1, not {}", key, value));
    }
    return value;
  }

  const Buffer& buffer_;
  SourceLocation where_;
  TensorMap map_;
  std::map<std::string_view, IntList> lists_;
};

}  // namespace

TensorMap parse_tensor_map(Lexer& lexer, ExpressionParser& expressions, const Buffer& buffer,
                           std::int64_t offset, const SourceLocation& where) {
  TensorMapParser parser(buffer, where);
  parser.read(lexer, expressions);
  return parser.finish(offset);
}

}  // namespace kw::syntax
