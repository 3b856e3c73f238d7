#include "codegen/fusion/access.h"

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <ranges>

namespace kw {

std::vector<Run> merge_runs(std::span<const Run> runs) {
  std::vector<Run> merged;
  for (const Run& run : runs) {
    if (run.extent == 1) continue;
    if (!merged.empty() && merged.back().stride == run.stride * run.extent) {
      merged.back() = {merged.back().extent * run.extent, run.stride};
    } else {
      merged.push_back(run);
    }
  }
  return merged;
}

std::int64_t axis_extent(std::span<const Dim> dims, bool columns) {
  std::int64_t extent = 1;
  for (const Dim& dim : dims) {
    if (dim.is_column == columns) extent *= dim.extent;
  }
  return extent;
}

Access axis_index(std::span<const Dim> dims, bool columns) {
  Access index{IntList(dims.size())};
  std::int64_t stride = 1;
  for (std::size_t d = dims.size(); d-- > 0;) {
    if (dims[d].is_column != columns) continue;
    index.strides[d] = stride;
    stride *= dims[d].extent;
  }
  return index;
}

bool varies_along(const Access& access, std::span<const Dim> dims, bool columns) {
  for (std::size_t d = 0; d < dims.size(); ++d) {
    if (dims[d].is_column == columns && access.strides[d] != 0) return true;
  }
  return false;
}

std::int64_t distinct_elements(const Access& access, std::span<const Dim> dims) {
  std::int64_t elements = 1;
  for (std::size_t d = 0; d < dims.size(); ++d) {
    if (access.strides[d] != 0) elements *= dims[d].extent;
  }
  return elements;
}

std::int64_t reach_of(const Access& access, std::span<const Dim> dims) {
  std::int64_t reach = access.offset;
  for (std::size_t d = 0; d < dims.size(); ++d)
    reach += std::abs(access.strides[d]) * dims[d].extent;
  return reach;
}

std::vector<std::size_t> memory_order(const Access& access) {
  std::vector<std::size_t> order(access.strides.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {},
                    [&](std::size_t d) { return std::pair(-std::abs(access.strides[d]), d); });
  return order;
}

void split_dim(std::vector<Dim>& dims, DimSplit split) {
  Dim outer = dims[split.dim];
  outer.extent /= split.inner;
  dims[split.dim].extent = split.inner;
  dims.insert(dims.begin() + split.dim, outer);
}

void split_dim(Access& access, DimSplit split) {
  access.strides.insert(access.strides.begin() + split.dim,
                        access.strides[split.dim] * split.inner);
}

// The flat index is a number with one digit per run of the layout. The result is affine as long as
// stepping through the dimensions never carries from one digit into the next.
std::variant<Access, DimSplit, NotAffine> remap(const Access& flat, std::span<const Dim> dims,
                                                const Shape& shape, const Access& layout) {
  std::vector<Run> runs;
  runs.reserve(shape.size());
  for (std::size_t i = 0; i < shape.size(); ++i) runs.push_back({shape[i], layout.strides[i]});
  runs = merge_runs(runs);

  Access result{IntList(dims.size()), layout.offset};
  std::int64_t place = 1;
  for (const Run& run : std::views::reverse(runs)) {
    std::int64_t lowest = flat.offset / place % run.extent;
    std::int64_t highest = lowest;
    result.offset += lowest * run.stride;
    for (std::size_t d = 0; d < dims.size(); ++d) {
      const std::int64_t step = flat.strides[d] / place % run.extent;
      const std::int64_t reach = step * (dims[d].extent - 1);
      if (std::abs(reach) >= run.extent) {
        const std::int64_t period = run.extent / std::abs(step);
        if (run.extent % step != 0 || dims[d].extent % period != 0) return NotAffine{};
        return DimSplit{d, period};
      }
      (reach < 0 ? lowest : highest) += reach;
      result.strides[d] += step * run.stride;
    }
    if (lowest < 0 || highest >= run.extent) return NotAffine{};
    place *= run.extent;
  }
  return result;
}

}  // namespace kw
