#include "harness/oracle/reference/indexing.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <vector>

#include "harness/oracle/reference/accumulators.h"
#include "ir/dtype.h"
#include "support/arithmetic.h"

namespace kw::reference {
namespace {

/// An unsigned index beyond 2^63 is as far out of range as the largest signed one.
Interval<std::int64_t> index_at(const Dense& indices, std::int64_t at) {
  Interval<std::int64_t> index = indices.tile.as<std::int64_t>()[at];
  for (std::int64_t* end : {&index.value, &index.low, &index.high}) {
    if (*end < 0 && is_unsigned_integer(indices.type.dtype)) *end = Limits<std::int64_t>::max();
  }
  return index;
}

template <class T>
void copy_elements(Intervals<T> from, Intervals<T> to, std::int64_t count) {
  std::copy_n(from.value, count, to.value);
  if (to.exact()) return;
  std::copy_n(from.low, count, to.low);
  std::copy_n(from.high, count, to.high);
}

/// The first's value, and a range that holds both.
template <class T>
Interval<T> either_of(const Interval<T>& a, const Interval<T>& b) {
  if (a.is_nan() && b.is_nan()) return a;
  if (std::isnan(a.high) || std::isnan(b.high)) return Interval<T>::anything(a.value);
  return {a.value, lower(a.low, b.low), higher(a.high, b.high)};
}

/// `line` has `length` elements that lie `stride` apart.
template <class T>
Interval<T> pick(Intervals<T> line, std::int64_t length, std::int64_t stride, T zero,
                 const Interval<std::int64_t>& index) {
  constexpr std::int64_t kMostCandidates = 1024;
  const auto at = [&](std::int64_t i) {
    return i >= 0 && i < length ? line[i * stride] : Interval<T>::exactly(zero);
  };
  Interval<T> picked = at(index.value);
  if (index.low == index.high) return picked;
  const std::int64_t first = std::max<std::int64_t>(index.low, -1);
  const std::int64_t last = std::min(index.high, length);
  if (last > first && last - first > kMostCandidates) return Interval<T>::anything(picked.value);
  for (std::int64_t i = first; i <= last; ++i) picked = either_of(picked, at(i));
  return picked;
}

/// Which of the values go to each position along the axis.
struct Destinations {
  Destinations(const Dense& indices, std::int64_t length) : sources(length), is_unsure(length) {
    // Uncertain ranges are marked at their ends, and summed.
    std::vector<std::int64_t> opened(length + 1);
    for (std::int64_t j = 0; j < indices.type.shape[0]; ++j) {
      const Interval<std::int64_t> index = index_at(indices, j);
      if (index.value >= 0 && index.value < length) sources[index.value].push_back(j);
      if (index.low == index.high || index.high < 0 || index.low >= length) continue;
      ++opened[std::max<std::int64_t>(index.low, 0)];
      --opened[std::min(index.high, length - 1) + 1];
    }
    for (std::int64_t i = 0; i < length; ++i) {
      is_unsure[i] = opened[i] > 0;
      opened[i + 1] += opened[i];
    }
  }

  std::vector<std::vector<std::int64_t>> sources;
  std::vector<bool> is_unsure;
};

}  // namespace

void gather(const Dense& x, const Dense& indices, std::int64_t axis, const Dense& out) {
  const Shape& shape = out.type.shape;
  const AroundAxis along(x.type.shape, axis);
  // Each run of the last axis is addressed once.
  const std::int64_t run = shape.back();
  const std::int64_t elements = element_count(shape);
  const IntList strides = contiguous_strides(x.type.shape);
  const std::int64_t x_step = axis + 1 == std::ssize(shape) || x.type.shape.back() == 1 ? 0 : 1;
  const std::int64_t index_step = indices.type.shape.back() == 1 ? 0 : 1;
  Shape first_line = x.type.shape;
  first_line[axis] = 1;
  visit_lane(lane_of(out.type.dtype), [&]<class T>(T) {
    const auto zero = static_cast<T>(Scalar{out.type.dtype, 0}.to_double());
#pragma omp parallel for if (elements >= kWorthThreads)
    for (std::int64_t first = 0; first < elements; first += run) {
      const std::int64_t in_line = broadcast_source(first, shape, first_line);
      const std::int64_t start =
          in_line / along.inner * along.length * along.inner + in_line % along.inner;
      const std::int64_t index = broadcast_source(first, shape, indices.type.shape);
      for (std::int64_t i = 0; i < run; ++i) {
        out.tile.as<T>().set(
            first + i, pick(x.tile.as<T>().from(start + i * x_step), along.length, strides[axis],
                            zero, index_at(indices, index + i * index_step)));
      }
    }
  });
}

void concatenate(std::span<const Dense> parts, std::int64_t axis, const Dense& out) {
  const AroundAxis whole(out.type.shape, axis);
  std::int64_t start = 0;
  for (const Dense& part : parts) {
    const std::int64_t run = part.type.shape[axis] * whole.inner;
    visit_lane(lane_of(out.type.dtype), [&]<class T>(T) {
#pragma omp parallel for if (whole.outer * run >= kWorthThreads)
      for (std::int64_t o = 0; o < whole.outer; ++o) {
        copy_elements(part.tile.as<T>().from(o * run),
                      out.tile.as<T>().from(o * whole.length * whole.inner + start), run);
      }
    });
    start += run;
  }
}

void scatter(const Dense& x, const Dense& indices, const Dense& values, std::int64_t axis,
             const FoldModel* sums, const Dense& out) {
  const AroundAxis along(x.type.shape, axis);
  const std::int64_t inner = along.inner;
  const std::int64_t count = indices.type.shape[0];
  const Destinations destinations(indices, along.length);
  const Lane lane = lane_of(out.type.dtype);
  visit_lane(lane, [&]<class T>(T) {
#pragma omp parallel for schedule(dynamic, 16) if (element_count(x.type.shape) >= kWorthThreads)
    for (std::int64_t line = 0; line < along.outer * along.length; ++line) {
      const std::vector<std::int64_t>& sources = destinations.sources[line % along.length];
      const Intervals<T> old = x.tile.as<T>().from(line * inner);
      const Intervals<T> result = out.tile.as<T>().from(line * inner);
      const Intervals<T> batch = values.tile.as<T>().from(line / along.length * count * inner);
      const auto source = [batch, step = inner](std::int64_t j) { return batch.from(j * step); };
      if (sums == nullptr || sources.empty()) {
        copy_elements(sources.empty() ? old : source(sources.back()), result, inner);
      } else {
        const std::unique_ptr<Accumulators> states = sum_accumulators(lane)(inner);
        Window window{.rows = inner, .columns = 1};
        states->add(tile_of(old), window);
        for (const std::int64_t j : sources) {
          ++window.first_column;
          states->add(tile_of(source(j)), window);
        }
        states->finish(sums->of_first(window.first_column + 1), out.tile, line * inner);
      }
      for (std::int64_t i = 0; destinations.is_unsure[line % along.length] && i < inner; ++i) {
        result.set(i, Interval<T>::anything(result.value[i]));
      }
    }
  });
}

}  // namespace kw::reference
