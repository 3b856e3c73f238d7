#include "ir/size_solver.h"

#include <algorithm>
#include <tuple>

#include "ir/polynomial.h"

namespace kw {

SizeSolver::SizeSolver(const Graph& graph, bool by_strides)
    : clues_(graph.sizes.size()), shapes_tensors_(graph.sizes.size()) {
  std::size_t tensor = 0;
  const auto note = [&](const Extents& extents, bool is_stride, bool can_tell) {
    for (std::size_t axis = 0; axis < extents.size(); ++axis) {
      std::vector<Size> used;
      collect_sizes(extents[axis], used);
      for (const Size& size : used) {
        const auto index =
            std::ranges::find(graph.sizes, size.name, &Size::name) - graph.sizes.begin();
        shapes_tensors_[index] = true;
        const std::vector<Monomial>& terms = Polynomial::of(extents[axis])->terms;
        const bool is_linear = terms[0].factors.size() == 1 &&
                               terms[0].factors[0]->kind == Atom::Kind::size &&
                               (terms.size() == 1 || terms[1].factors.empty());
        if (!is_linear || !can_tell) continue;
        clues_[index].push_back({tensor, extents.size(), axis, is_stride, terms[0].coefficient,
                                 terms.size() == 1 ? 0 : terms[1].coefficient, size.multiple});
      }
    }
  };
  for (const Input& input : graph.inputs) {
    note(graph.nodes[input.node].extents(), false, true);
    note(input.sized_strides.value_or(Extents{}), true, by_strides);
    note({input.sized_offset}, false, false);
    ++tensor;
  }
  for (const Output& output : graph.outputs) {
    if (output.into) continue;
    note(graph.nodes[output.node].extents(), false, true);
    ++tensor;
  }
  for (std::vector<Clue>& clues : clues_) {
    std::ranges::sort(clues, {}, [](const Clue& clue) {
      return std::tie(clue.is_stride, clue.tensor, clue.axis);
    });
  }
}

std::optional<std::int64_t> SizeSolver::solve(std::size_t size,
                                              std::span<const SeenTensor> tensors) const {
  for (const Clue& clue : clues_[size]) {
    if (clue.tensor >= tensors.size()) continue;
    const auto& [shape, strides] = tensors[clue.tensor];
    if (!shape || shape->size() != clue.rank) continue;
    __int128 seen = (*shape)[clue.axis];
    if (clue.is_stride && strides != nullptr) {
      seen = strides[clue.axis];
    } else if (clue.is_stride) {
      seen = element_count(Shape(shape->begin() + clue.axis + 1, shape->end()));
    }
    return static_cast<std::int64_t>((seen - clue.offset) * clue.multiple / clue.scale);
  }
  return {};
}

}  // namespace kw
