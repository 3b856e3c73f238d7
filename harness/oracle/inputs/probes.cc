#include "harness/oracle/inputs/probes.h"

#include <algorithm>
#include <cstring>

#include "harness/oracle/inputs/node_queries.h"
#include "harness/oracle/inputs/recipe.h"
#include "harness/oracle/inputs/scatter.h"

namespace kw {
namespace {

/// A prime, so that in a longer tensor each value meets every lane and every place in a vector.
constexpr std::int64_t kPeriod = 65'521;

void repeat_start(HostTensor& tensor) {
  const std::span<std::byte> bytes = tensor.bytes();
  const std::size_t period = kPeriod * size_of(tensor.dtype());
#pragma omp parallel for if (bytes.size() > 16 * period)
  for (std::size_t start = period; start < bytes.size(); start += period) {
    std::memcpy(&bytes[start], bytes.data(), std::min(period, bytes.size() - start));
  }
}

class RowWriter {
 public:
  RowWriter(const Rows& rows, const Carrier& carrier, std::int64_t row, HostTensor& tensor)
      : rows_(rows),
        carrier_(carrier),
        tensor_(tensor),
        start_(carrier.offset + displacement(row, rows.row_shape, carrier.row_strides)) {}

  /// Each returns the number of elements written.
  std::int64_t write(double value, std::int64_t first, std::int64_t end) const {
    const Scalar scalar = Scalar::from_double(carrier_.dtype, value);
    for (std::int64_t column = first; column < end; ++column) {
      tensor_.store(start_ + displacement(column, rows_.column_shape, carrier_.column_strides),
                    scalar);
    }
    return end - first;
  }

  std::int64_t write(const Pattern& pattern, std::int64_t position) const {
    const std::int64_t length = rows_.length();
    const std::int64_t written = pattern.background ? write(*pattern.background, 0, length) : 0;
    if (pattern.reach == Reach::point_and_end) write(pattern.value, length - 1, length);
    const std::int64_t end = pattern.reach == Reach::onward ? length
                             : pattern.reach == Reach::gap
                                 ? std::min(length, position + 1 + length / 4)
                             : pattern.reach == Reach::before ? position
                                                              : position + 1;
    return written + write(pattern.value, pattern.reach == Reach::before ? 0 : position, end);
  }

 private:
  const Rows& rows_;
  const Carrier& carrier_;
  HostTensor& tensor_;
  std::int64_t start_;
};

}  // namespace

void plant(const Probes& probes, int round, std::uint64_t seed, std::span<HostTensor> inputs) {
  // Planting runs on one core, so spare rows are used only while that stays cheap.
  constexpr std::int64_t kMostSpareWrites = 1 << 20;
  const Rows& rows = probes.rows;
  const Scatter scatter_rows(rows.count());
  const Scatter scatter_positions(rows.length());
  const std::int64_t first = round * rows.count();
  const std::int64_t listed = std::clamp<std::int64_t>(probes.count() - first, 0, rows.count());
  const std::int64_t used = listed + (rows.count() - listed) * 2 / 3;
  const auto shift = static_cast<std::int64_t>(seed % rows.length());
  std::int64_t spare_writes = 0;
  for (std::int64_t k = 0; k < used && spare_writes < kMostSpareWrites; ++k) {
    const std::int64_t probe = first + k - std::ssize(probes.constants);
    if (probe >= 0 && probes.patterns.empty()) return;
    std::span<const Carrier> carriers = rows.carriers;
    if (!probes.in_every_carrier)
      carriers = carriers.subspan(derive_seed(seed, first + k) % carriers.size(), 1);
    for (const Carrier& carrier : carriers) {
      const RowWriter row(rows, carrier, rows.count() - 1 - scatter_rows(k), inputs[carrier.input]);
      if (probe < 0) {
        row.write(probes.constants[first + k], 0, rows.length());
        continue;
      }
      const Pattern& pattern = probes.patterns[probe % probes.patterns.size()];
      const std::int64_t place = probe / std::ssize(probes.patterns);
      if (k < listed) {
        row.write(pattern, probes.positions[place]);
      } else {
        spare_writes += 1 + row.write(pattern, scatter_positions(place + shift));
      }
    }
  }
}

void sprinkle(HostTensor& tensor, std::span<const Scalar> values, std::uint64_t seed) {
  const std::int64_t count = tensor.storage_elements();
  const std::size_t choices = (values.size() * 3 + 1) / 2;
  for (std::int64_t i = 0; i < std::min(count, kPeriod); ++i) {
    const std::size_t choice = derive_seed(seed, i) % choices;
    if (choice < values.size()) tensor.store(i, values[choice]);
  }
  repeat_start(tensor);
}

void fill_uniform(HostTensor& tensor, Scalar value) {
  for (std::int64_t i = 0; i < std::min(tensor.storage_elements(), kPeriod); ++i)
    tensor.store(i, value);
  repeat_start(tensor);
}

}  // namespace kw
