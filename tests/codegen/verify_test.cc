// The verifiers run on all that is generated. Here each is shown a fault.

#include "codegen/fusion/verify.h"

#include <gmock/gmock.h>

#include "codegen/lower/kernel_ir.h"
#include "tests/codegen/helpers.h"

namespace kw::test {
namespace {

auto breaks(const char* invariant) {
  return testing::ThrowsMessage<InternalError>(testing::HasSubstr(invariant));
}

TEST(GroupVerifier, FindsEachFault) {
  const FusedGraph good = fused(kernel_text("x: f32[64, 64]", "y = sum(max(x, axis=1))"));
  const auto after = [&](auto change) {
    return [&good, change] {
      std::vector<Group> groups = good.groups;
      change(groups);
      verify_groups(groups, good.buffers);
    };
  };
  EXPECT_NO_THROW(after([](auto&) {})());
  EXPECT_THAT(after([](auto& g) { std::swap(g[0], g[1]); }), breaks("after those whose stores"));
  EXPECT_THAT(after([](auto& g) { g[0].stores[0].access.offset += 1; }),
              breaks("within its buffer"));
  EXPECT_THAT(after([](auto& g) { g[0].values[0].dtype = DType::f16; }), breaks("buffer's dtype"));
  EXPECT_THAT(after([](auto& g) { g[0].values[1].operands = {2}; }), breaks("after its operands"));
  EXPECT_THAT(after([](auto& g) { g[0].stores[0].value = 0; }), breaks("stored along it"));
}

TEST(FunctionVerifier, FindsEachFault) {
  using namespace kir;
  const auto verifying = [](const Block& body) { return [=] { verify_function({.body = body}); }; };
  const Expr x = variable("x", scalar(DType::i32));
  const auto barrier_below = [&](Builtin which) {
    return verifying(
        {Declare{x, Expr({which, x->type}), {}, true}, Branch{less(x, 4), {Barrier{}}}});
  };
  EXPECT_NO_THROW(barrier_below(Builtin::block)());
  EXPECT_THAT(barrier_below(Builtin::thread), breaks("reaches a barrier"));
  EXPECT_THAT(verifying({Branch{boolean(true), {Declare{x}}}, Assign{x, 1}}), breaks("its scope"));
  EXPECT_THAT(verifying({Declare{x, 0, {}, true}, Assign{x, 1}}), breaks("only variables"));
  EXPECT_THAT(verifying({Declare{x, 0}, Branch{x, {}}}), breaks("is a boolean"));
}

}  // namespace
}  // namespace kw::test
