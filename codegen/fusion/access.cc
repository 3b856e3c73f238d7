#include "codegen/fusion/access.h"

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <ranges>

namespace kw {

std::strong_ordering Access::operator<=>(const Access& other) const {
  const auto order = std::lexicographical_compare_three_way(
      strides.begin(), strides.end(), other.strides.begin(), other.strides.end(), key_order);
  return std::is_eq(order) ? key_order(offset, other.offset) : order;
}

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

std::vector<Dim> with_batches_as_columns(std::vector<Dim> dims) {
  for (Dim& dim : dims) dim.is_column |= dim.is_batch;
  return dims;
}

Extent axis_extent(std::span<const Dim> dims, bool columns) {
  Extent extent = 1;
  for (const Dim& dim : dims) {
    if (dim.is_column == columns) extent *= dim.extent;
  }
  return extent;
}

Access axis_index(std::span<const Dim> dims, bool columns) {
  Access index{Extents(dims.size())};
  Extent stride = 1;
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

Extent distinct_elements(const Access& access, std::span<const Dim> dims) {
  Extent elements = 1;
  for (std::size_t d = 0; d < dims.size(); ++d) {
    if (access.strides[d] != 0) elements *= dims[d].extent;
  }
  return elements;
}

std::int64_t reach_of(const Access& access, std::span<const Dim> dims) {
  Extent reach = access.offset;
  for (std::size_t d = 0; d < dims.size(); ++d)
    reach += magnitude(access.strides[d]) * dims[d].extent;
  return reach.most();
}

std::pair<Extent, Extent> range_of(const Access& access, std::span<const Dim> dims) {
  std::pair range(access.offset, access.offset);
  for (std::size_t d = 0; d < dims.size(); ++d) {
    const Extent& stride = access.strides[d];
    (stride.hint() < 0 ? range.first : range.second) += stride * (dims[d].extent - 1);
  }
  return range;
}

Access direct_part(Access access, const Indirection* indirection) {
  for (std::size_t d = 0; indirection != nullptr && d < access.strides.size(); ++d)
    access.strides[d] -= indirection->stand_in.strides[d];
  return access;
}

std::vector<std::size_t> memory_order(const Access& access) {
  std::vector<std::size_t> order(access.strides.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(
      order, {}, [&](std::size_t d) { return std::pair(-std::abs(access.strides[d].hint()), d); });
  return order;
}

void split_dim(std::vector<Dim>& dims, const DimSplit& split) {
  Dim outer = dims[split.dim];
  outer.extent /= split.inner;
  dims[split.dim].extent = split.inner;
  dims.insert(dims.begin() + split.dim, outer);
}

void split_dim(Access& access, const DimSplit& split) {
  access.strides.insert(access.strides.begin() + split.dim,
                        access.strides[split.dim] * split.inner);
}

// The flat index is a number with one digit per run of the layout. The result is affine as long as
// stepping through the dimensions never carries from one digit into the next.
std::variant<Access, DimSplit, NotAffine> remap(const Access& flat, std::span<const Dim> dims,
                                                const Extents& shape, const Access& layout) {
  std::vector<Run> runs;
  runs.reserve(shape.size());
  for (std::size_t i = 0; i < shape.size(); ++i) runs.push_back({shape[i], layout.strides[i]});
  runs = merge_runs(runs);

  Access result{Extents(dims.size()), layout.offset};
  Access rest = flat;
  for (const Run& run : std::views::reverse(runs)) {
    // The outermost digit cannot carry, though with sizes that may be hard to show.
    const bool is_safe = &run == runs.data() && !run.extent.is_fixed();
    const auto take_digit = [&](Extent& number) {
      if (is_safe) return number;
      auto [higher, digit] = divide_terms(number, run.extent);
      number = std::move(higher);
      return digit;
    };
    Extent lowest = take_digit(rest.offset);
    if (!is_safe && lowest.most() < 0) {
      lowest += run.extent;
      rest.offset -= 1;
    }
    Extent highest = lowest;
    result.offset += lowest * run.stride;
    for (std::size_t d = 0; d < dims.size(); ++d) {
      const Extent step = take_digit(rest.strides[d]);
      result.strides[d] += step * run.stride;
      if (is_safe || step == 0) continue;
      const Extent reach = step * (dims[d].extent - 1);
      const bool descends = step < 0;
      if (!surely_less(descends ? -reach : reach, run.extent)) {
        const auto [period, spare] = divide_terms(run.extent, descends ? -step : step);
        if (spare != 0 || period == 1 || period == dims[d].extent ||
            divide_terms(dims[d].extent, period).second != 0) {
          return NotAffine{};
        }
        return DimSplit{d, period};
      }
      (descends ? lowest : highest) += reach;
    }
    if (!is_safe && (lowest.least() < 0 || !surely_less(highest, run.extent))) return NotAffine{};
  }
  return result;
}

}  // namespace kw
