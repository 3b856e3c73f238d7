// One file, because RapidCheck's headers are slow to compile.
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "codegen/schedule/domain.h"
#include "harness/correctness/fuzz/random_graph.h"
#include "harness/database/database.h"
#include "harness/oracle/reference/reference.h"
#include "ir/dtype.h"
#include "ir/syntax/parser.h"
#include "ir/syntax/printer.h"
#include "ops/registry.h"

namespace kw {
namespace {

/// Both ends included. A counterexample shrinks towards `least`.
int draw(int least, int most) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(least, most + 1));
}

bool draw_bool() { return draw(0, 1) == 1; }

template <class T>
T draw_from(const std::vector<T>& items) {
  return items[draw(0, static_cast<int>(items.size()) - 1)];
}

template <class T>
T take(std::vector<T>& items, std::size_t index) {
  std::swap(items[index], items.back());
  T item = std::move(items.back());
  items.pop_back();
  return item;
}

template <class T>
T take_any(std::vector<T>& items) {
  return take(items, draw(0, static_cast<int>(items.size()) - 1));
}

struct GraphWithInputs {
  GraphWithInputs() {
    Dice dice(draw(0, 1 << 30));
    graph = random_graph(dice, 200, draw(1, 8));
    RC_LOG() << to_string(graph);
    for (const Input& input : graph.inputs) {
      HostTensor& tensor = inputs.emplace_back(graph, input);
      for (std::int64_t i = 0; i < tensor.size(); ++i) {
        const double value = static_cast<double>(dice.below(2'000'001) - 1'000'000) / 123'457;
        tensor.set(i, Scalar::from_double(tensor.dtype(), value));
      }
    }
  }

  Graph graph;
  std::vector<HostTensor> inputs;
};

RC_GTEST_PROP(Graphs, PrintAndParseBackToTheSameFunction, ()) {
  const auto [graph, inputs] = GraphWithInputs();
  const Graph parsed = parse_text(to_string(graph), builtin_ops()).at(0);
  RC_ASSERT(to_string(parsed) == to_string(graph));
  RC_ASSERT(graph_digest(parsed) == graph_digest(graph));
  const std::vector<HostTensor> wanted = evaluate_reference(graph, inputs);
  const std::vector<HostTensor> got = evaluate_reference(parsed, inputs);
  RC_ASSERT(got.size() == wanted.size());
  for (std::size_t i = 0; i < got.size(); ++i) {
    RC_ASSERT(std::ranges::equal(got[i].bytes(), wanted[i].bytes()));
  }
}

RC_GTEST_PROP(Schedules, PrintAndParseBack, ()) {
  const Schedule schedule{.lanes = static_cast<Lanes>(draw(0, 1)),
                          .vector = draw(1, 16),
                          .threads = draw(1, 1024),
                          .teams = draw(1, 1024),
                          .unroll = draw(1, 1024),
                          .row_unroll = draw(1, 1024),
                          .split = draw(1, 1 << 30),
                          .finish = static_cast<Finish>(draw(0, 2)),
                          .residency = static_cast<Residency>(draw(0, 3)),
                          .online = draw_bool(),
                          .tile = draw_bool(),
                          .halo = draw(0, 1024),
                          .blocks = draw(0, 1 << 30),
                          .occupancy = draw(0, 1024),
                          .streaming = draw_bool(),
                          .streaming_stores = draw_bool(),
                          .overlap = draw_bool()};
  RC_LOG() << to_string(schedule);
  RC_ASSERT(ScheduleDraft(parse_overrides(to_string(schedule))).get() == schedule);
}

/// The positions that nested loops visit, outermost first.
IntList walk(const std::vector<Run>& runs) {
  IntList positions = {0};
  for (const Run& run : runs) {
    IntList inner;
    inner.reserve(positions.size() * run.extent);
    for (const std::int64_t start : positions) {
      for (std::int64_t i = 0; i < run.extent; ++i) inner.push_back(start + i * run.stride);
    }
    positions = std::move(inner);
  }
  return positions;
}

/// Mostly contiguous, since independent strides would hardly ever merge.
struct Layout {
  Layout() : dims(draw(0, 5)), access{Extents(dims.size()), draw(0, 4)} {
    std::int64_t contiguous = 1;
    for (std::size_t d = dims.size(); d-- > 0;) {
      dims[d] = {draw(1, 4), draw_bool()};
      access.strides[d] = draw(0, 2) < 2 ? contiguous : draw(-4, 9);
      contiguous = access.strides[d] * dims[d].extent;
    }
  }

  IntList positions(Lanes lanes) const {
    std::vector<Run> runs;
    for (std::size_t d = 0; d < dims.size(); ++d) {
      if (dims[d].is_column == (lanes == Lanes::columns)) {
        runs.push_back({dims[d].extent, access.strides[d]});
      }
    }
    return walk(runs);
  }

  std::vector<Dim> dims;
  Access access;
};

RC_GTEST_PROP(CollapsedDomains, VisitTheSamePositionsInTheFewestRuns, ()) {
  const Layout layout;
  const Footprint footprint(layout.access, layout.dims);
  for (const Lanes lanes : {Lanes::rows, Lanes::columns}) {
    const std::vector<kw::Run>& runs = footprint.along(lanes);
    RC_ASSERT(walk(runs) == layout.positions(lanes));
    for (std::size_t i = 1; i < runs.size(); ++i) {
      RC_ASSERT(runs[i - 1].extent > 1 && runs[i].extent > 1);
      RC_ASSERT(runs[i - 1].stride != runs[i].extent * runs[i].stride);
    }
  }
}

RC_GTEST_PROP(CollapsedDomains, AllowVectorsExactlyWhereTheyAreContiguousAndAligned, ()) {
  const Layout layout;
  const Footprint footprint(layout.access, layout.dims);
  for (const Lanes lanes : {Lanes::rows, Lanes::columns}) {
    const IntList along = layout.positions(lanes);
    const IntList across = layout.positions(lanes == Lanes::rows ? Lanes::columns : Lanes::rows);
    for (const int width : {2, 4}) {
      bool fits = along.size() % width == 0;
      for (std::int64_t i = 0; i < std::ssize(along); ++i) {
        const std::int64_t first = along[i - i % width];
        fits &= along[i] == first + i % width;
        for (const std::int64_t at : across) fits &= (footprint.offset + at + first) % width == 0;
      }
      RC_ASSERT(footprint.is_vector(lanes, width) == fits);
    }
  }
}

/// A node's value from a kernel of its own, whose inputs are the values of its operands. Floats are
/// a few steps off, wherever that kernel's bounds admit it.
HostTensor evaluate_alone(const Graph& graph, NodeId id, const std::vector<HostTensor>& values) {
  Graph alone{.name = "alone"};
  std::vector<HostTensor> inputs;
  Node node = graph.nodes[id];
  for (NodeId& operand : node.operands) {
    const HostTensor& value = inputs.emplace_back(values[operand].clone());
    operand = static_cast<NodeId>(alone.nodes.size());
    alone.nodes.push_back(
        {.op = &input_op(), .type = value.type(), .name = "x" + std::to_string(operand)});
    alone.inputs.push_back({operand, value.strides(), value.offset()});
  }
  alone.outputs.push_back({"y", static_cast<NodeId>(alone.nodes.size())});
  alone.nodes.push_back(node);
  HostTensor exact = std::move(evaluate_reference(alone, inputs).at(0));
  if (!is_float(exact.dtype())) return exact;

  HostTensor off = exact.clone();
  const int steps = draw_from<int>({1, -1, 2, -2, 5, -5});
  for (std::int64_t i = 0; i < off.size(); ++i) {
    Scalar value = off.get(i);
    if (value.to_double() != 0 && std::isfinite(value.to_double())) value.bits += steps;
    off.set(i, value);
  }
  const IntList strides = contiguous_strides(off.shape());
  for (std::int64_t round = 0; round <= off.size(); ++round) {
    const auto results = compare_with_reference(alone, inputs, {&off, 1}, {}, Dialect::cuda);
    if (results.at(0).mismatches == 0) return off;
    for (const Mismatch& wrong : results[0].first_mismatches) {
      const std::int64_t i =
          std::inner_product(strides.begin(), strides.end(), wrong.index.begin(), std::int64_t{0});
      off.set(i, exact.get(i));
    }
  }
  RC_FAIL("the bounds do not admit the reference's own result");
}

// Whatever error an op is allowed, the bounds must carry through every later op.
RC_GTEST_PROP(Bounds, AdmitAKernelForEachOp, ()) {
  const auto [graph, inputs] = GraphWithInputs();
  std::vector<HostTensor> values;
  values.reserve(graph.nodes.size());
  for (NodeId id = 0; id < graph.nodes.size(); ++id) {
    const auto input = std::ranges::find(graph.inputs, id, &Input::node);
    values.push_back(input == graph.inputs.end() ? evaluate_alone(graph, id, values)
                                                 : inputs[input - graph.inputs.begin()].clone());
  }
  std::vector<HostTensor> outputs;
  for (const Output& output : graph.outputs) {
    const HostTensor& value = values[output.node];
    HostTensor& dense = outputs.emplace_back(value.type());
    for (std::int64_t i = 0; i < value.size(); ++i) dense.set(i, value.get(i));
  }
  for (const auto& result : compare_with_reference(graph, inputs, outputs, {}, Dialect::cuda)) {
    RC_ASSERT(result.mismatches == 0);
  }
}

RC_GTEST_PROP(Bounds, AdmitEveryOrderOfAReductionAtItsOwnDepth, ()) {
  struct Part {
    float value;
    int depth;
  };
  const auto op = draw_from<std::string>({"sum", "mean", "prod"});
  const int count = draw(1, 24);
  const Graph graph = parse_text("kernel k(x: f32[" + std::to_string(count) + "]) {\ny = " + op +
                                     "(x)\nreturn y\n}",
                                 builtin_ops())
                          .at(0);
  // Around 1, among the subnormals, or near overflow.
  const int scale = draw_from<int>({-24, -24, -160, 98});
  // The worst case: one running sum, which each later term is too small to change.
  const bool loses_terms = draw(0, 3) == 3;
  HostTensor x(graph, graph.inputs[0]);
  std::vector<Part> parts;
  parts.reserve(count);
  for (int i = 0; i < count; ++i) {
    const auto significand = static_cast<float>(draw(-(1 << 24), 1 << 24));
    x.data<float>()[i] = std::ldexp(significand, scale + draw(0, 4));
    if (loses_terms) x.data<float>()[i] = i + 1 == count ? 1 : 0x1p-24F;
    parts.push_back({x.data<float>()[i], 0});
  }
  while (parts.size() > 1) {
    const Part a = loses_terms ? take(parts, parts.size() - 1) : take_any(parts);
    const Part b = take_any(parts);
    parts.push_back(
        {op == "prod" ? a.value * b.value : a.value + b.value, std::max(a.depth, b.depth) + 1});
  }
  HostTensor y(graph.nodes[graph.outputs[0].node].type);
  *y.data<float>() = op == "mean" ? parts[0].value / static_cast<float>(count) : parts[0].value;
  const Numerics numerics{.depth = parts[0].depth};
  const auto results = compare_with_reference(graph, {&x, 1}, {&y, 1}, numerics, Dialect::cuda);
  RC_ASSERT(results.at(0).mismatches == 0);
}

/// Of few keys and times, so that they collide and tie.
std::vector<TuningEntry> draw_entries() {
  const std::vector<std::string> words = {"", "vector=4", "a \"b\"\n\\", "Zoë"};
  std::vector<TuningEntry> entries(draw(0, 12));
  for (TuningEntry& entry : entries) {
    entry = {.key = {draw_from<std::string>({"0a", "0b"}), "h100", "strict",
                     draw_from<std::string>({"generated", "sum.cu:sum"})},
             .kernel = draw_from(words),
             .choice = draw_from(words),
             .us = draw(1, 3) / 3.0,
             .default_us = draw(1, 2) * 1.1};
    if (!entry.key.is_generated()) entry.source = draw_from(words);
  }
  return entries;
}

TuningDatabase database_of(const std::vector<TuningEntry>& entries) {
  TuningDatabase database;
  for (const TuningEntry& entry : entries) database.absorb(entry);
  return database;
}

RC_GTEST_PROP(Databases, KeepTheFastestEntryOfEachKey, ()) {
  const std::vector<TuningEntry> entries = draw_entries();
  const TuningDatabase database = database_of(entries);
  for (const TuningEntry& entry : entries) RC_ASSERT(database.entries.at(entry.key).us <= entry.us);
  for (const auto& kept : database.entries) RC_ASSERT(std::ranges::count(entries, kept.second) > 0);
}

RC_GTEST_PROP(Databases, MergeAsTextInAnyOrderAndGroupingAndMoreThanOnce, ()) {
  std::vector<TuningEntry> entries = draw_entries();
  const TuningDatabase whole = database_of(entries);
  std::vector<TuningDatabase> parts(draw(1, 4));
  while (!entries.empty()) {
    const TuningEntry entry = take_any(entries);
    parts[draw(0, static_cast<int>(parts.size()) - 1)].absorb(entry);
  }
  std::string text = to_string(draw_from(parts));
  for (const TuningDatabase& part : parts) text += to_string(part);
  RC_LOG() << text;
  RC_ASSERT(parse_database("merged", text) == whole);
}

}  // namespace
}  // namespace kw
