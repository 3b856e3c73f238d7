// A matrix product with a bound for each element, from at most four plain products in a wider type.
//
// With each operand as a value and a radius, A * B is the value, |A| * |B| the sum of magnitudes
// that rounding errors are relative to, and rA * (|B| + rB) + |A| * rB the reach of the operands'
// own ranges. An element whose terms all lie on a grid that is coarse enough is exact in any order.
// Operands that are not finite count as zeros there, and are gone through one by one afterwards.
#include "harness/oracle/reference/matmul.h"

#include <algorithm>
#include <bit>
#include <vector>

#include "harness/oracle/reference/accumulators.h"
#include "ir/dtype.h"
#include "support/arithmetic.h"

namespace kw::reference {
namespace {

/// A task is a panel of the result, whose four sums stay in the second cache.
constexpr std::int64_t kPanelRows = 32;
constexpr std::int64_t kPanelColumns = 128;

/// Row-major matrices of `rows` by `terms` and of `terms` by `columns`, over broadcast batches.
struct ProductShape {
  ProductShape(const Shape& a, const Shape& b, const Shape& out)
      : rows(a.size() > 1 ? a[a.size() - 2] : 1),
        terms(a.back()),
        columns(b.size() > 1 ? b.back() : 1),
        a_batches(a.begin(), a.end() - std::min<std::size_t>(a.size(), 2)),
        b_batches(b.begin(), b.end() - std::min<std::size_t>(b.size(), 2)),
        batches(out.begin(), out.begin() + std::max(a_batches.size(), b_batches.size())) {}

  std::int64_t rows;
  std::int64_t terms;
  std::int64_t columns;
  Shape a_batches;
  Shape b_batches;
  Shape batches;
};

struct Panel {
  /// Its first row among all rows of the first operand, and likewise for the second's columns.
  std::int64_t a_line;
  std::int64_t b_line;
  /// Its first element in the second operand, and in the result.
  std::int64_t b_start;
  std::int64_t out_start;
  std::int64_t rows;
  std::int64_t columns;
};

template <class Visit>
void for_each_panel(const ProductShape& shape, Visit visit) {
  const std::int64_t down = ceil_div(shape.rows, kPanelRows);
  const std::int64_t across = ceil_div(shape.columns, kPanelColumns);
  const std::int64_t panels = element_count(shape.batches) * down * across;
#pragma omp parallel for schedule(dynamic) if (panels > 1)
  for (std::int64_t index = 0; index < panels; ++index) {
    const std::int64_t batch = index / (down * across);
    const std::int64_t row = index % down * kPanelRows;
    const std::int64_t column = index / down % across * kPanelColumns;
    const std::int64_t b_batch = broadcast_source(batch, shape.batches, shape.b_batches);
    visit(Panel{broadcast_source(batch, shape.batches, shape.a_batches) * shape.rows + row,
                b_batch * shape.columns + column, b_batch * shape.terms * shape.columns + column,
                (batch * shape.rows + row) * shape.columns + column,
                std::min(kPanelRows, shape.rows - row),
                std::min(kPanelColumns, shape.columns - column)});
  }
}

/// Adds the panel of a product to `sums`, four terms at a time.
template <class W>
void add_product(const ProductShape& shape, const Panel& panel, const W* a, const W* b,
                 std::vector<W>& sums) {
  const std::int64_t pitch = shape.columns;
  for (std::int64_t k = 0; k < shape.terms;) {
    const bool has_four = k + 4 <= shape.terms;
    const W* __restrict right = b + panel.b_start + k * pitch;
    for (std::int64_t r = 0; r < panel.rows; ++r) {
      const W* __restrict left = a + (panel.a_line + r) * shape.terms + k;
      W* __restrict sum = &sums[r * panel.columns];
      if (!has_four) {
        for (std::int64_t c = 0; c < panel.columns; ++c) sum[c] += left[0] * right[c];
        continue;
      }
      for (std::int64_t c = 0; c < panel.columns; ++c) {
        sum[c] += (left[0] * right[c] + left[1] * right[pitch + c]) +
                  (left[2] * right[2 * pitch + c] + left[3] * right[3 * pitch + c]);
      }
    }
    k += has_four ? 4 : 1;
  }
}

/// The value of the lowest bit that is set in a finite number other than zero.
double lowest_bit(double value) {
  const auto bits = std::bit_cast<std::uint64_t>(std::abs(value));
  if (bits << 12 == 0) return std::abs(value);
  return std::abs(value) - std::bit_cast<double>(bits & (bits - 1));
}

/// The factors of one row of the first operand, or of one column of the second.
struct FactorLine {
  std::int64_t nonzeros = 0;
  /// They are all multiples of this.
  double grid = INFINITY;
  /// The places of those that may not be finite.
  std::vector<std::int64_t> wild;
};

template <class T>
struct Factors {
  using W = Wider<T>;

  /// A line's elements lie `stride` apart. `rescaled` is as in the model.
  Factors(const Dense& operand, std::int64_t terms, std::int64_t stride, const MatmulModel* model,
          const FloatFormat* rescaled, std::int64_t line_count)
      : ranges(operand.tile.as<T>()),
        values(line_count * terms),
        sizes(values.size()),
        radii(values.size()),
        lines(line_count) {
    constexpr std::int64_t kBand = 64;
    const std::int64_t bands = ceil_div(stride, kBand);
    bool any = false;
#pragma omp parallel for reduction(|| : any) if (std::ssize(values) >= kWorthThreads)
    for (std::int64_t task = 0; task < line_count / stride * bands; ++task) {
      const std::int64_t first = task % bands * kBand;
      for (std::int64_t k = 0; k < terms; ++k) {
        for (std::int64_t c = first; c < std::min(first + kBand, stride); ++c) {
          const std::int64_t at = (task / bands * terms + k) * stride + c;
          take(at, k, lines[task / bands * stride + c], model, rescaled);
          any = any || radii[at] != 0;
        }
      }
    }
    has_radii = any;
  }

  void take(std::int64_t at, std::int64_t k, FactorLine& line, const MatmulModel* model,
            const FloatFormat* rescaled) {
    const Interval<T> factor = ranges[at];
    const FloatFormat* narrow = model != nullptr ? model->operands : nullptr;
    const W most = std::max(std::abs(factor.low), std::abs(factor.high));
    if (!factor.is_finite() || (narrow != nullptr && most > narrow->largest)) {
      line.wild.push_back(k);
      return;
    }
    if (most == 0) return;
    ++line.nonzeros;
    values[at] = factor.value;
    sizes[at] = std::abs(factor.value);
    W radius = std::max(W{factor.value} - factor.low, W{factor.high} - factor.value);
    const double bit = factor.value == 0 ? INFINITY : lowest_bit(factor.value);
    line.grid = std::min(line.grid, bit);
    // Tensor cores drop the bits that the type lacks, which costs twice what rounding does.
    if (narrow != nullptr &&
        (radius != 0 || most * narrow->unit_roundoff >= bit || most < narrow->smallest_normal)) {
      radius += 2 * narrow->unit_roundoff * most + std::min<W>(most, narrow->smallest_normal);
    }
    if (rescaled != nullptr) {
      radius += 1.01 * rescaled->unit_roundoff * most + rescaled->smallest_subnormal;
    }
    radii[at] = radius;
  }

  /// Of a factor's product with an infinity: 1 or -1, 0 for NaN, and NaN if that is not known.
  T sign_at(std::int64_t at) const {
    const Interval<T> factor = ranges[at];
    if (factor.low == 0 && factor.high == 0) return 0;
    const bool is_sure = factor.is_finite() ? sizes[at] > radii[at] : factor.low == factor.high;
    return is_sure ? std::copysign(T{1}, factor.value) : Limits<T>::quiet_NaN();
  }

  Intervals<T> ranges;
  std::vector<W> values;
  std::vector<W> sizes;
  std::vector<W> radii;
  std::vector<FactorLine> lines;
  bool has_radii = false;
};

template <class T>
class FloatMatmul {
 public:
  FloatMatmul(const Dense& a, const Dense& b, const ProductShape& shape, const MatmulModel* model)
      : shape_(shape),
        model_(model),
        a_(a, shape.terms, 1, model, model != nullptr ? model->rescaled[0] : nullptr,
           element_count(shape.a_batches) * shape.rows),
        b_(b, shape.terms, shape.columns, model, model != nullptr ? model->rescaled[1] : nullptr,
           element_count(shape.b_batches) * shape.columns) {}

  void compute(const Panel& panel, Intervals<T> out) const {
    std::vector<W> sums(panel.rows * panel.columns);
    std::vector<W> magnitudes = sums;
    std::vector<W> reaches = sums;
    const auto add = [&](const std::vector<W>& a, const std::vector<W>& b, std::vector<W>& to) {
      add_product(shape_, panel, a.data(), b.data(), to);
    };
    add(a_.values, b_.values, sums);
    if (model_ != nullptr) add(a_.sizes, b_.sizes, magnitudes);
    if (a_.has_radii) add(a_.radii, b_.sizes, reaches);
    if (b_.has_radii) add(a_.sizes, b_.radii, reaches);
    if (a_.has_radii && b_.has_radii) add(a_.radii, b_.radii, reaches);
    for (std::int64_t r = 0; r < panel.rows; ++r) {
      for (std::int64_t c = 0; c < panel.columns; ++c) {
        const std::int64_t at = r * panel.columns + c;
        const FactorLine& row = a_.lines[panel.a_line + r];
        const FactorLine& column = b_.lines[panel.b_line + c];
        Interval<T> result = model_ == nullptr
                                 ? Interval<T>::exactly(static_cast<T>(sums[at]))
                                 : bounded(sums[at], magnitudes[at], reaches[at], row, column);
        if (!row.wild.empty() || !column.wild.empty()) {
          result = with_wild_terms(result, row, column, (panel.a_line + r) * shape_.terms,
                                   panel.b_start + c);
        }
        out.set(panel.out_start + r * shape_.columns + c, with_either_zero(result));
      }
    }
  }

 private:
  using W = Wider<T>;

  Interval<T> bounded(W sum, W magnitude, W reach, const FactorLine& row,
                      const FactorLine& column) const {
    const auto value = static_cast<T>(sum);
    const std::int64_t terms = std::min(row.nonzeros, column.nonzeros);
    if (terms == 0) return Interval<T>::exactly(0);
    const W grid = W{row.grid} * column.grid;
    const bool is_exact =
        reach == 0 && magnitude * model_->roundoff <= grid && grid >= model_->underflow;
    const W relative = growth<T>(model_->roundings(terms) * model_->roundoff / kRoundoff<T>) +
                       (terms + 4) * kRoundoff<W>;
    const W error =
        is_exact ? 0 : reach + relative * (magnitude + reach) + 2 * terms * model_->underflow;
    if (!(magnitude + error <= model_->largest)) return Interval<T>::anything(value);
    return {value, static_cast<T>(sum - error), static_cast<T>(sum + error)};
  }

  Interval<T> with_wild_terms(const Interval<T>& others, const FactorLine& row,
                              const FactorLine& column, std::int64_t a_start,
                              std::int64_t b_start) const {
    T value = others.value;
    T certain = 0;
    bool is_unknown = others.is_anything();
    for (const FactorLine* line : {&row, &column}) {
      for (const std::int64_t k : line->wild) {
        const std::int64_t left = a_start + k;
        const std::int64_t right = b_start + k * shape_.columns;
        if (a_.ranges[left].is_nan() || b_.ranges[right].is_nan()) return Interval<T>::nan();
        value += a_.ranges.value[left] * b_.ranges.value[right];
        const T sign = a_.sign_at(left) * b_.sign_at(right);
        const Interval<T> wild = line == &row ? a_.ranges[left] : b_.ranges[right];
        if (std::isnan(sign) || wild.is_finite()) {
          is_unknown = true;
        } else {
          certain += sign * Limits<T>::infinity();
        }
        if (std::isnan(certain)) return Interval<T>::nan();
      }
    }
    return is_unknown ? Interval<T>::anything(value) : Interval<T>::exactly(certain);
  }

  const ProductShape& shape_;
  const MatmulModel* model_;
  Factors<T> a_;
  Factors<T> b_;
};

/// Integers wrap, so one uncertain factor leaves nothing known.
void integer_matmul(const Dense& a, const Dense& b, const ProductShape& shape, const Dense& out) {
  const Intervals<std::uint64_t> left = a.tile.as<std::uint64_t>();
  const Intervals<std::uint64_t> right = b.tile.as<std::uint64_t>();
  const auto is_sure = [&](Intervals<std::uint64_t> line, std::int64_t stride) {
    for (std::int64_t k = 0; !line.exact() && k < shape.terms; ++k) {
      if (line.low[k * stride] != line.high[k * stride]) return false;
    }
    return true;
  };
  for_each_panel(shape, [&](const Panel& panel) {
    std::vector<std::uint64_t> sums(panel.rows * panel.columns);
    add_product(shape, panel, left.value, right.value, sums);
    visit_lane(lane_of(out.type.dtype), [&]<class T>(T) {
      for (std::int64_t r = 0; r < panel.rows; ++r) {
        const bool is_row_sure = is_sure(left.from((panel.a_line + r) * shape.terms), 1);
        for (std::int64_t c = 0; c < panel.columns; ++c) {
          const auto value = static_cast<T>(sums[r * panel.columns + c]);
          out.tile.as<T>().set(panel.out_start + r * shape.columns + c,
                               is_row_sure && is_sure(right.from(panel.b_start + c), shape.columns)
                                   ? Interval<T>::exactly(value)
                                   : Interval<T>::anything(value));
        }
      }
    });
  });
}

}  // namespace

void matmul(const Dense& a, const Dense& b, const MatmulModel* model, const Dense& out) {
  const ProductShape shape(a.type.shape, b.type.shape, out.type.shape);
  visit_lane(lane_of(out.type.dtype), [&]<class T>(T) {
    if constexpr (std::is_floating_point_v<T>) {
      const FloatMatmul<T> product(a, b, shape, model);
      for_each_panel(shape, [&](const Panel& panel) { product.compute(panel, out.tile.as<T>()); });
    } else {
      integer_matmul(a, b, shape, out);
    }
  });
}

}  // namespace kw::reference
