#include "runtime/foreign/struct_arguments.h"

#include <algorithm>
#include <bit>
#include <utility>
#include <vector>

namespace kw::foreign {
namespace {

/// Each doubles the readings to try. Any beyond these share the reading of an earlier one.
constexpr std::size_t kMostIndependentVectors = 10;

struct PossibleVector {
  StructArgument* group;
  std::size_t alignment;
};

void find_possible_vectors(StructArgument& structure, const Program& program,
                           std::vector<PossibleVector>& found) {
  for (Argument& member : structure.members) {
    auto* group = std::get_if<StructArgument>(&member);
    if (group == nullptr) continue;
    find_possible_vectors(*group, program, found);
    const std::size_t lanes = group->members.size();
    if (lanes != 2 && lanes != 4) continue;
    const std::optional<DType> lane = program.value_type(group->members[0]);
    const auto is_lane = [&](const Argument& other) { return program.value_type(other) == lane; };
    if (lane && std::ranges::all_of(group->members, is_lane)) {
      found.push_back({group, std::min<std::size_t>(lanes * size_of(*lane), 16)});
    }
  }
}

bool aligns_members(const ArgumentLayout& layout, const Parameter& parameter) {
  const std::vector<Parameter> declared = declared_fields(layout, parameter);
  return declared.empty() ||
         std::ranges::equal(layout.fields, declared,
                            [](const ArgumentField& field, const Parameter& member) {
                              return field.offset % member.alignment == 0;
                            });
}

}  // namespace

std::vector<Parameter> declared_fields(const ArgumentLayout& layout, const Parameter& parameter) {
  // The members of a CUtensorMap are opaque.
  if (!layout.tensor_maps.empty()) return {};
  std::vector<Parameter> declared;
  for (const Parameter& member : parameter.members) {
    if (declared.size() == layout.fields.size()) return {};
    const std::size_t lane_bytes = layout.fields[declared.size()].bytes;
    const std::size_t lanes = member.type.empty() ? member.bytes / lane_bytes : 1;
    if (lanes == 0 || declared.size() + lanes > layout.fields.size()) return {};
    declared.push_back(member);
    if (!member.type.empty()) continue;
    declared.back().bytes = lane_bytes;
    declared.insert(declared.end(), lanes - 1, {.bytes = lane_bytes, .alignment = 1});
  }
  return declared.size() == layout.fields.size() ? declared : std::vector<Parameter>();
}

std::optional<StructArgument> fit_structure(const StructArgument& structure,
                                            const Parameter& parameter, const Program& program) {
  if (parameter.bytes == 0) return structure;
  Argument trial = structure;
  std::vector<PossibleVector> vectors;
  find_possible_vectors(std::get<StructArgument>(trial), program, vectors);
  const std::size_t choices = std::min(vectors.size(), kMostIndependentVectors);
  std::optional<StructArgument> best;
  std::pair<bool, int> best_cost;
  for (unsigned reading = 0; reading < 1U << choices; ++reading) {
    for (std::size_t i = 0; i < vectors.size(); ++i) {
      vectors[i].group->alignment = (reading >> i % choices & 1) != 0 ? vectors[i].alignment : 1;
    }
    const ArgumentLayout layout = lay_out(trial, program);
    if (layout.bytes != parameter.bytes || !aligns_members(layout, parameter)) continue;
    if (parameter.alignment != 0 && layout.alignment > parameter.alignment) continue;
    const std::pair cost(layout.alignment < parameter.alignment, std::popcount(reading));
    if (!best || cost < best_cost) {
      best = std::get<StructArgument>(trial);
      best_cost = cost;
    }
  }
  return best;
}

}  // namespace kw::foreign
