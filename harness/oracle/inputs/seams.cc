#include "harness/oracle/inputs/seams.h"

#include <algorithm>

#include "support/arithmetic.h"

namespace kw {
namespace {

/// The numbers of blocks that may share a row.
std::vector<std::int64_t> splits(const Rows& rows, const Launch& launch) {
  const auto blocks = static_cast<std::int64_t>(launch.grid.volume());
  std::vector<std::int64_t> parts{blocks / rows.count(), launch.cluster.x};
  if (launch.grid.x != blocks) {
    parts.insert(parts.end(), {launch.grid.x, launch.grid.y, launch.grid.z});
  }
  std::erase_if(parts, [](std::int64_t count) { return count < 2; });
  return parts;
}

/// The lengths of the pieces that a kernel may cut a row into.
std::vector<std::int64_t> piece_lengths(const Rows& rows, std::span<const Launch> launches) {
  constexpr std::int64_t kVector = 4;
  constexpr std::int64_t kWarp = 32;
  std::vector<std::int64_t> lengths{kWarp};
  std::vector<std::int64_t> rarer;
  for (const Launch& launch : launches) {
    const auto block = std::max<std::int64_t>(launch.block.volume(), 1);
    lengths.insert(lengths.end(), {block, kVector, block * kVector, 2 * kWarp});
    rarer.insert(rarer.end(), {launch.block.x, launch.block.y, block * 2, block * 8});
    for (const std::int64_t parts : splits(rows, launch)) {
      const std::int64_t share = ceil_div(rows.length(), parts);
      lengths.insert(lengths.end(), {share, parts * block});
      rarer.insert(rarer.end(), {rows.length() / parts * parts, parts * block * kVector});
      for (const std::int64_t unit : {kVector, block, block * kVector}) {
        rarer.push_back(ceil_div(share, unit) * unit);
      }
    }
  }
  std::int64_t inner = 1;
  for (std::size_t axis = rows.column_shape.size(); axis-- > 0;) {
    lengths.push_back(inner *= rows.column_shape[axis]);
  }
  lengths.insert(lengths.end(), rarer.begin(), rarer.end());
  for (std::int64_t power = 2; power < rows.length(); power *= 2) lengths.push_back(power);
  return lengths;
}

}  // namespace

std::vector<std::int64_t> seam_positions(const Rows& rows, std::span<const Launch> launches) {
  const std::int64_t length = rows.length();
  std::vector<std::int64_t> positions;
  const auto add = [&](std::int64_t position) {
    if (position >= 0 && position < length && std::ranges::count(positions, position) == 0) {
      positions.push_back(position);
    }
  };
  add(length - 1);
  add(0);
  std::vector<std::int64_t> pieces = piece_lengths(rows, launches);
  std::erase_if(pieces, [&](std::int64_t piece) { return piece < 2 || piece >= length; });
  // One side of every seam comes before the other side of any.
  for (const std::int64_t piece : pieces) add(piece - 1);
  for (const std::int64_t piece : pieces) {
    add(piece);
    add((length - 1) / piece * piece);
  }
  for (const std::int64_t piece : pieces) add((length - 1) / piece * piece - 1);
  return positions;
}

}  // namespace kw
