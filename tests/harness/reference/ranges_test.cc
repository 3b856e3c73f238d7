// Operands with wide ranges: whatever values in them a kernel holds, its result must be admitted.
#include "ops/registry.h"
#include "tests/harness/reference/example.h"

namespace kw::test {
namespace {

/// `sum(e)` of these is 0, but one rounding of a sum this size can move it by a quarter.
constexpr double kLarge = 0x1p21 + 0.5;
const std::vector<double> kShifts = {-0.25, -0.125, -0.03125, 0, 0.0625, 0.25};
const std::vector<double> kCentres = {-kInf, -3,    -1.5, -1, -0.25,  -0.125, 0,   0.125,
                                      0.5,   0.875, 1.5,  2,  88.625, kInf,   kNan};

/// `body` uses the uncertain operands `a`, of shape [n, 1], and `b`, of shape [n]. Gives how many
/// elements are undecided.
std::int64_t expect_sound(const std::string& body) {
  SCOPED_TRACE(body);
  const auto example = [&](const Values& first, const Values& second) {
    return Example("x: f32[15], e: f32[2], f: f32[2]",
                   "a = reshape(x, [15, 1]) + sum(e)\nb = x + sum(f)\ny = " + body,
                   {kCentres, first, second});
  };
  const Example uncertain = example({kLarge, -kLarge}, {kLarge, -kLarge});
  for (const double first : kShifts) {
    for (const double second : kShifts) {
      const OutputComparison result =
          uncertain.compare(example({first, 0}, {second, 0}).evaluate());
      EXPECT_EQ(result.mismatches, 0) << "shifted by " << first << " and " << second << ", at "
                                      << format_list(result.first_mismatches[0].index);
    }
  }
  return uncertain.compare(uncertain.evaluate()).undecided.count();
}

TEST(Ranges, HoldEveryElementwiseResult) {
  const auto operands = [](const OpDef& op, const std::string& a, const std::string& b) {
    if (op.first_value_operand == 1) return "(a < b, " + a + ", " + b + ")";
    if (op.operand_count == 3) return "(" + a + ", " + b + ", -" + a + ")";
    return op.operand_count == 2 ? "(" + a + ", " + b + ")" : "(" + a + ")";
  };
  // Floats, floats that may be NaN, and integers with narrow and with wide ranges.
  const std::pair<std::string, std::string> kinds[] = {{"a", "b"},
                                                       {"a", "a"},
                                                       {"sqrt(a)", "log(b)"},
                                                       {"cast(a, f16)", "cast(b, f16)"},
                                                       {"cast(a * 4, i8)", "cast(b * 4, i8)"},
                                                       {"cast(a * 40, i8)", "cast(b * 40, i8)"},
                                                       {"cast(a * 40, u64)", "cast(b * 40, u64)"},
                                                       {"(a > 0)", "(b > 1)"}};
  for (const OpDef& op : builtin_ops().all()) {
    if (op.kind != OpKind::elementwise || !op.attributes.empty()) continue;
    int tried = 0;
    for (const auto& [a, b] : kinds) {
      try {
        expect_sound(std::string(op.name) + operands(op, a, b));
        ++tried;
      } catch (const InputError&) {
        continue;  // The op does not take this kind.
      }
    }
    EXPECT_GT(tried, 0) << op.name;
  }
}

TEST(Ranges, HoldEveryCast) {
  for (const std::string type : {"bool", "i8", "u8", "i64", "bf16", "f64", "f8e4m3"}) {
    expect_sound("cast(a * b, " + type + ")");
    expect_sound("cast(cast(a * b * 100, i32), " + type + ")");
  }
}

TEST(Ranges, HoldBitcastsScansAndSelections) {
  for (const std::string expression :
       {"bitcast(a * b, i32)", "bitcast(sqrt(a), u32)", "bitcast(cast(a, bf16), f16)",
        "bitcast(cast(a * 4, i8), f8e4m3)", "cumulative_sum(a * b, 1)", "cumulative_prod(a + b, 0)",
        "cumulative_max(sqrt(a - b), 1)", "top_k_values(a * b, 3)", "top_k_indices(a + b, 3)",
        "top_k_values(sqrt(a - b), 2)", "take_along_axis(b, cast(b * 3, i32), 0)", "matmul(b, a)",
        "matmul(log(a), transpose(a))"}) {
    expect_sound(expression);
  }
}

TEST(Ranges, HoldEveryReduction) {
  for (const OpDef& op : builtin_ops().all()) {
    if (op.kind != OpKind::reduction) continue;
    for (const std::string terms :
         {"a * b", "sqrt(a - b)", "slice(a + b, axis=1, start=1, stop=12)",
          "slice(a * b, axis=1, start=10, stop=12)", "cast(cast(a * b, i8), f32)"}) {
      expect_sound(std::string(op.name) + "(" + terms + ", axis=1)");
    }
  }
  for (const std::string op : {"sum", "prod", "min", "argmax", "any", "all"}) {
    expect_sound(op + "(a > b, axis=0)");
  }
}

TEST(Ranges, LeaveAComparisonOpenOnlyWhereItCanFlip) {
  // Of the centres, -0.125, 0, 0.125 can lie on either side of zero, and -0.25 can reach it.
  EXPECT_EQ(expect_sound("a >= 0"), 4);
}

TEST(Ranges, KnowThatASquareIsNotNegative) { EXPECT_EQ(expect_sound("a * a < 0"), 0); }

}  // namespace
}  // namespace kw::test
