// `tensor_map(...)` as the argument of a launch.

#include <kernwright/kernwright.h>

#include "tests/runtime/foreign/foreign_test.h"

namespace kw::test {
namespace {

/// Copies a box of 8 by 16 floats from the first map to the second, which is in a structure.
constexpr const char* kCopyBox = R"(
  struct alignas(64) Map { unsigned long long opaque[16]; };
  struct Output { int row; Map map; };
  __global__ void k(const __grid_constant__ Map from, const __grid_constant__ Output to) {
    __shared__ alignas(1024) float tile[8][16];
    __shared__ unsigned long long full;
    asm volatile("{ .reg .pred done; mbarrier.init.shared.b64 [%1], 1;"
      "mbarrier.arrive.expect_tx.shared.b64 _, [%1], 512;"
      "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"
      "  [%0], [%2, {4, 1}], [%1];"
      "again: mbarrier.try_wait.parity.shared.b64 done, [%1], 0; @!done bra again;"
      "cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%3, {0, %4}], [%0];"
      "cp.async.bulk.commit_group; cp.async.bulk.wait_group 0; }"
      :: "r"(unsigned(__cvta_generic_to_shared(tile))), "r"(unsigned(__cvta_generic_to_shared(&full))),
         "l"(&from), "l"(&to.map), "r"(to.row) : "memory");
  })";

class TensorMaps : public ForeignTest {
 protected:
  static std::string text_with(const std::string& first_map) {
    return "kernel k(x: f32[6, 24]) {\n y = slice(slice(x, 0, 1), 1, 8, 20)\n return y\n}\n"
           "implement k from \"k.cu\" {\n launch k(tensor_map(" +
           first_map +
           "), {i32(0), tensor_map(y, shape=[5, 12], box=[8, 16], swizzle=64)}) "
           "grid=[1] block=[1]\n}\n";
  }

  Outcome verify_with(const std::string& first_map) const {
    write("k.cu", kCopyBox);
    write("k.kw", text_with(first_map));
    return verify("--quick");
  }
};

TEST_F(TensorMaps, ReachTheKernel) {
  const std::string map = "x + 4, shape=[6, 20], strides=[24, 1], box=[8, 16]";
  EXPECT_THAT(verify_with(map + ", swizzle=64"), Ends(0, "PASS"));
  EXPECT_THAT(verify_with(map), Ends(1, "mismatch"));
  EXPECT_THAT(verify_with("x + 4, shape=[7, 20], strides=[24, 1], box=[8, 16]"),
              Ends(1, "out_of_bounds"));
}

TEST_F(TensorMaps, PrintBack) {
  const std::string map =
      "x + 4, shape=[3, 2, 20], box=[2, 2, 8], strides=[48, 24, 1], steps=[2, 1, 1], swizzle=32, "
      "fill=nan, round=tf32";
  EXPECT_THAT(to_string(parse_kernels(text_with(map)).at(0)), testing::HasSubstr(map));
}

TEST_F(TensorMaps, MistakesAreRefused) {
  const std::pair<const char*, const char*> cases[] = {
      {"x, shape=[6, 24]", "needs shape=[...] and box=[...]"},
      {"x, shape=[6, 24], box=[8]", "'box' must have 2 numbers"},
      {"x + 1, shape=[6, 20], box=[8, 16]", "address must be a multiple of 16"},
      {"x, shape=[6, 22], box=[8, 16]", "a stride of 88 bytes"},
      {"x, shape=[6, 24], box=[8, 16], strides=[1, 6]", "last stride must be 1"},
      {"x, shape=[6, 24], box=[8, 16], swizzle=32", "more than its swizzle of 32"},
      {"x, shape=[6, 24], box=[8, 16], swizzle=16", "0, 32, 64 or 128"},
      {"x, shape=[6, 24], box=[300, 16]", "from 1 to 256"},
  };
  for (const auto& [map, complaint] : cases) EXPECT_THAT(verify_with(map), Ends(2, complaint));
}

}  // namespace
}  // namespace kw::test
