#include "tests/end_to_end/suites/lines.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "ir/dtype.h"

namespace kw::test {
namespace {

struct Layout {
  std::string_view name;
  std::int64_t outer;
  std::int64_t length;
  std::int64_t inner;
  bool for_every_dtype = false;
  std::string_view schedule = {};
};

constexpr Layout kLayouts[] = {
    {"tiny_rows", 300, 5, 1},
    {"odd_rows", 41, 333, 1, true},
    {"even_rows", 23, 2048, 1},
    {"long_rows", 6, 70001, 1, true},
    {"columns", 2, 77, 36, true},
    {"long_columns", 1, 9001, 3},
    // Forced, so that each way of sharing a line stays covered whatever the heuristics choose.
    {"thread_per_row", 41, 333, 1, false, "map=thread"},
    {"warp_per_row", 41, 333, 1, false, "map=warp"},
    {"block_per_row", 41, 333, 1, false, "map=block"},
    {"rows_by_ticket", 7, 9001, 1, false, "residency=launches,split=7,finish=ticket"},
    {"rows_by_launch", 7, 9001, 1, false, "residency=launches,split=7,finish=launch"},
    {"columns_by_ticket", 1, 3001, 12, false, "residency=launches,split=7,finish=ticket"},
};

std::vector<std::int64_t> seams_of(std::int64_t length) {
  std::set<std::int64_t> seams = {length / 2, length - 2, length - 1};
  for (std::int64_t power = 1; power < length; power *= 2) seams.insert({power - 1, power});
  return {seams.begin(), seams.end()};
}

}  // namespace

std::vector<std::string> line_subjects(const std::vector<DType>& others) {
  std::vector<std::string> subjects;
  for (const Layout& layout : kLayouts) {
    subjects.push_back(fmt::format("f32_{}", layout.name));
    if (!layout.for_every_dtype) continue;
    for (const DType dtype : others) {
      subjects.push_back(fmt::format("{}_{}", to_string(dtype), layout.name));
    }
  }
  return subjects;
}

void LinesTest::SetUp() {
  DeviceTest::SetUp();
  const std::string_view words = subject();
  const std::size_t split = words.find('_');
  const Layout& layout = *std::ranges::find(kLayouts, words.substr(split + 1), &Layout::name);
  dtype_ = parse_dtype(words.substr(0, split)).value();
  outer_ = layout.outer;
  length_ = layout.length;
  inner_ = layout.inner;
  schedule_ = layout.schedule;
}

TestKernel LinesTest::lines_kernel(const std::string& statements) const {
  return kernel(fmt::format("param T = {}\nkernel lines(x: T[{}, {}, {}]) {{\n{}\n}}",
                            to_string(dtype_), outer_, length_, inner_, statements),
                schedule_);
}

Values LinesTest::along_lines(const std::function<double(std::int64_t)>& element) const {
  return Values::generate(length_ * inner_, [&](std::int64_t i) { return element(i / inner_); });
}

std::vector<LinesTest::Planted> LinesTest::at_every_seam(
    double background, const std::function<void(std::int64_t, const Setter&)>& plant) const {
  const std::vector<std::int64_t> seams = seams_of(length_);
  std::vector<Planted> rounds;
  for (std::size_t next = 0; next < seams.size();) {
    Planted& round = rounds.emplace_back(Planted{.input = {background}});
    for (std::int64_t line = 0; line < outer_ * inner_; ++line) {
      const std::int64_t seam = seams[next++ % seams.size()];
      const std::int64_t start = line / inner_ * length_ * inner_ + line % inner_;
      plant(seam, [&](std::int64_t position, double value) {
        round.input.set(start + position * inner_, value);
      });
      round.seams.push_back(static_cast<double>(seam));
    }
  }
  return rounds;
}

}  // namespace kw::test
