// The error budgets against the hardware. The emulator runs the same sweeps, with fewer values.

#include <fmt/core.h>

#include <algorithm>

#include "codegen/generate.h"
#include "ir/dtype.h"
#include "ops/registry.h"
#include "support/files.h"
#include "tests/end_to_end/accuracy/sweep.h"
#include "tests/support/device_test.h"
#include "tests/support/handwritten.h"

namespace kw::test {
namespace {

class Sweep : public DeviceTest {
 protected:
  int elements() const { return is_emulated() ? 1 << 17 : 1 << 24; }
};

using UnaryOps = Sweep;
using Primitives = Sweep;

TEST_P(UnaryOps, AreWithinTheirBudgets) {
  const bool fast = subject().ends_with("_fast");
  const DType dtype = parse_dtype(subject().substr(0, subject().find('_'))).value();
  const std::string head = fmt::format("kernel k(x: {}[{}]) {{\n", to_string(dtype),
                                       size_of(dtype) <= 2 ? 1 << 16 : elements());
  std::string body;
  std::string outputs;
  for (const OpDef& op : builtin_ops().all()) {
    if (op.kind != OpKind::elementwise || op.operand_count != 1) continue;
    // The fp8 types are only for storage.
    const std::string line =
        fmt::format("{0}_x = {0}({1})\n", op.name, is_fp8(dtype) ? "cast(x, f32)" : "x");
    try {
      parse_kernel(fmt::format("{}{}return {}_x\n}}", head, line, op.name));
    } catch (const InputError&) {
      continue;
    }
    body += line;
    outputs += fmt::format("{}{}_x", outputs.empty() ? "" : ", ", op.name);
  }
  const Graph graph = parse_kernel(fmt::format("{}{}return {}\n}}", head, body, outputs));
  ASSERT_GE(graph.outputs.size(), is_float(dtype) ? 21U : 8U);
  const MathMode math = fast ? MathMode::fast : MathMode::strict;
  sweep(subject(), {graph, generate(graph, {device().info().target, math}), device()});
}

/// Each thread loads four elements of `a` and `b`, as `A` and `B`, and stores `code` for each `e`.
struct Primitive {
  std::string name;
  std::string operand;
  std::string meaning;
  std::string code;
  Numerics numerics = {};
};

std::vector<Primitive> primitives() {
  const std::string a = "kw_get(A, e)";
  const std::string b = "kw_get(B, e)";
  const auto clamped = [&](int limit) {
    return fmt::format("kw_exp_term(fabsf({0}) < {1} ? -fabsf({0}) : -{1}.0f)", a, limit);
  };
  std::vector<Primitive> all = {
      {"maximum", "f32", "maximum(a, b)", "kw_maximum(" + a + ", " + b + ")"},
      {"minimum", "f32", "minimum(a, b)", "kw_minimum(" + a + ", " + b + ")"},
      {"load_once", "f32", "a * 1", "kw_get(kw_load_once<4>(a + 4 * i), e)"},
      {"exp_term", "f32", "exp(where(abs(a) < 16, -abs(a), -16))", clamped(16)},
      // It only ever stands for exp(x - max), whose budget grows with the difference.
      {"exp_term_far",
       "f32",
       "exp(where(abs(a) < 87, -abs(a), -87) - max(full([1], 0, f32)))",
       clamped(87),
       {.rescales = 1}},
      // Fast math's budget for a division is what `__fdividef` has.
      {"share",
       "u16",
       "cast(a, f32) / maximum(cast(a, f32) + cast(b, f32), 1)",
       fmt::format("kw_share((float){0}, (float){0} + {1})", a, b),
       {.math = MathMode::fast}},
  };
  for (const std::string type : {"f16", "bf16", "f8e4m3", "f8e5m2"}) {
    all.push_back({type, "f32", "cast(a, " + type + ")", a});
    all.push_back({type + "_decode", type, "cast(a, f32)", a});
  }
  for (const std::string type : {"f16", "bf16"}) {
    for (const std::string op : {"add", "subtract", "multiply"}) {
      const std::string name = fmt::format("packed_{}_{}", op, type);
      all.push_back({name, type, op + "(a, b)", "kw_get(kw_" + name + "(A, B), e)"});
    }
  }
  return all;
}

std::vector<std::string> primitive_names() {
  std::vector<std::string> names;
  for (const Primitive& primitive : primitives()) names.push_back(primitive.name);
  return names;
}

TEST_P(Primitives, AreWithinTheirBudgets) {
  const Target& target = device().info().target;
  if (target.dialect == Dialect::hip && subject().starts_with("packed")) {
    GTEST_SKIP() << "needs a GPU that runs CUDA";
  }
  const std::vector<Primitive> all = primitives();
  const Primitive& primitive = *std::ranges::find(all, subject(), &Primitive::name);
  const Graph graph =
      parse_kernel(fmt::format("kernel k(a: {0}[{1}], b: {0}[{1}]) {{\ny = {2}\nreturn y\n}}",
                               primitive.operand, elements(), primitive.meaning));
  Program program = handwritten(graph, target,
                                "const auto A = kw_load<4>(a + 4 * i), B = kw_load<4>(b + 4 * i);\n"
                                "float out[4];\nfor (int e = 0; e < 4; ++e) out[e] = " +
                                    primitive.code + ";\nkw_store<4>(y + 4 * i, out);",
                                elements() / 1024, 256);
  program.numerics = primitive.numerics;
  sweep("kw_" + subject(), {graph, program, device()});
}

TEST(Prelude, HasNoInlinePtxWithAResultThatIsNotSwept) {
  const std::vector<std::string> swept = primitive_names();
  int found = 0;
  for (const char* file : {"elementwise", "formats", "memory", "packed", "reduce"}) {
    const std::string text = read_file(fmt::format("codegen/prelude/{}.cuh", file));
    for (auto at = text.find(": \"="); at != std::string::npos; at = text.find(": \"=", at + 1)) {
      const std::size_t name = text.rfind("//@ kw_", at) + 7;
      const std::string chunk = text.substr(name, text.find_first_of(" \n", name) - name);
      EXPECT_EQ(std::ranges::count(swept, chunk), 1) << "kw_" << chunk;
      ++found;
    }
  }
  EXPECT_GT(found, 10);
}

std::vector<Instance> on_emulator_and_gpu(const std::vector<std::string>& subjects) {
  std::vector<Instance> instances = on_each_device(subjects);
  std::erase_if(instances, [](const Instance& each) { return each.emulated_target == "gfx942"; });
  return instances;
}

INSTANTIATE_TEST_SUITE_P(, UnaryOps,
                         testing::ValuesIn(on_emulator_and_gpu({"f32", "f32_fast", "f16", "bf16",
                                                                "f8e4m3", "f8e5m2", "i8", "u8"})),
                         testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(, Primitives, testing::ValuesIn(on_emulator_and_gpu(primitive_names())),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace kw::test
