// The ops that see an element as its bits: `bitcast`, and the random numbers.
#include <fmt/core.h>

#include <array>

#include "ir/dtype.h"
#include "ir/graph_builder.h"
#include "ir/sized_rules.h"
#include "ops/define_meaning.h"
#include "ops/expand.h"
#include "ops/op_lists.h"
#include "ops/type_rules.h"

namespace kw {
namespace {

TensorType bitcast_type(const OpDef& op, std::span<const TensorType> operands,
                        Attributes& attributes) {
  const DType from = operands[0].dtype;
  const auto to = std::get<DType>(attributes.at("dtype"));
  if (size_of(from) != size_of(to) || from == DType::boolean || to == DType::boolean) {
    reject(op, fmt::format("needs two dtypes of one width, and neither bool, but got {} and {}",
                           to_string(from), to_string(to)));
  }
  return {to, operands[0].shape};
}

template <DType from>
void reinterpret(const void* const* operands, void* result, std::size_t count, DType to) {
  visit_lane(lane_of(from), [&]<class From>(From) {
    visit_lane(lane_of(to), [&]<class To>(To) {
      for (std::size_t i = 0; i < count; ++i) {
        const From value = static_cast<const From*>(operands[0])[i];
        const Scalar bits{to, std::is_floating_point_v<From>
                                  ? Scalar::from_double(from, static_cast<double>(value)).bits
                                  : Scalar::from_int(from, static_cast<std::int64_t>(value)).bits};
        static_cast<To*>(result)[i] = std::is_floating_point_v<To>
                                          ? static_cast<To>(bits.to_double())
                                          : static_cast<To>(bits.to_int());
      }
    });
  });
}

ArrayFunction reinterpreter_of(DType from) {
  constexpr auto kFunctions = []<std::size_t... dtypes>(std::index_sequence<dtypes...>) {
    return std::array<ArrayFunction, sizeof...(dtypes)>{reinterpret<static_cast<DType>(dtypes)>...};
  }(std::make_index_sequence<kDTypeCount>());
  return kFunctions[static_cast<std::size_t>(from)];
}

// A float's bits are monotone on each side of zero, which is all that the reference asks of one.
constexpr Meaning kBitcast{.trend = Trend::erratic, .by_dtype = reinterpreter_of};

/// The first word of Philox4x32-10 (Salmon et al., SC11), with 64 bits of the counter in use.
std::uint32_t philox_word(std::uint64_t seed, std::uint64_t counter) {
  std::array<std::uint32_t, 4> words{static_cast<std::uint32_t>(counter),
                                     static_cast<std::uint32_t>(counter >> 32)};
  auto low_key = static_cast<std::uint32_t>(seed);
  auto high_key = static_cast<std::uint32_t>(seed >> 32);
  for (int round = 0; round < 10; ++round, low_key += 0x9e37'79b9, high_key += 0xbb67'ae85) {
    const std::uint64_t first = std::uint64_t{0xd251'1f53} * words[0];
    const std::uint64_t second = std::uint64_t{0xcd9e'8d57} * words[2];
    words = {static_cast<std::uint32_t>(second >> 32) ^ words[1] ^ low_key,
             static_cast<std::uint32_t>(second),
             static_cast<std::uint32_t>(first >> 32) ^ words[3] ^ high_key,
             static_cast<std::uint32_t>(first)};
  }
  return words[0];
}

TensorType philox_type(const OpDef& op, std::span<const TensorType> operands, Attributes&) {
  const TensorType type = common_type(op, operands, Takes::integers);
  if (type.dtype != DType::u64) {
    reject(op, fmt::format("takes u64, but got {}; cast it first", to_string(type.dtype)));
  }
  return {DType::u32, type.shape};
}

TensorType random_bits_type(const OpDef& op, std::span<const TensorType> operands,
                            Attributes& attributes) {
  const auto& shape = std::get<IntList>(attributes.at("shape"));
  for (const TensorType& operand : operands) {
    if (!is_integer(operand.dtype) || !broadcasts_to(operand.shape, shape)) {
      reject(op,
             fmt::format("needs a seed and an offset of integers that broadcast to {}, but got {}",
                         format_list(shape), to_string(operand)));
    }
  }
  return {DType::u32, shape};
}

Extents random_bits_extents(const Node& node, std::span<const Extents> operands) {
  const Extents shapes[] = {node.written("shape"), operands[0], operands[1]};
  return broadcast_extents(*node.op, shapes);
}

NodeId expand_random_bits(GraphBuilder& builder, std::span<const NodeId> operands,
                          const Node& node) {
  const Extents shape = node.written("shape");
  const NodeId flat =
      builder.apply("iota", {}, {{"dtype", DType::u64}}, {{"shape", {product_of(shape)}}});
  const NodeId counter = builder.apply("add", {reshape_if_needed(builder, flat, shape),
                                               cast_if_needed(builder, operands[1], DType::u64)});
  return builder.apply("philox", {cast_if_needed(builder, operands[0], DType::u64), counter});
}

}  // namespace

std::vector<OpDef> bit_ops() {
  return {
      {.name = "bitcast",
       .code = OpCode::bitcast,
       .operand_count = 1,
       .attributes = {{"dtype", AttributeKind::dtype, true, true}},
       .infer = bitcast_type,
       .meaning = &kBitcast},
      {.name = "philox",
       .code = OpCode::philox,
       .operand_count = 2,
       .infer = philox_type,
       .device = {.integer = "kw_philox($0, $1)"},
       .meaning = meaning(
           nullptr, [](auto seed, auto counter) { return philox_word(seed, counter); },
           Trend::erratic)},
      {.name = "random_bits",
       .code = OpCode::composite,
       .kind = OpKind::composite,
       .operand_count = 2,
       .integer_operands = 0b11,
       .late_operands = {"seed", "offset"},
       .attributes = {{"shape", AttributeKind::int_list, true, true, true}},
       .infer = random_bits_type,
       .extents = random_bits_extents,
       .expand = expand_random_bits},
  };
}

}  // namespace kw
