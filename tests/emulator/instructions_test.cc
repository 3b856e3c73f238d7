#include "tests/emulator/instructions.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <fstream>
#include <optional>

#include "ir/float_formats.h"
#include "kernwright/error.h"
#include "tests/emulator/hopper_forms.h"

namespace kw::test {
namespace {

/// Which of several NaNs an instruction in f64 passes on is not emulated.
std::uint64_t comparable_result(const std::string& instruction, std::uint64_t result) {
  const auto has = [&](const char* text) { return instruction.find(text) != std::string::npos; };
  const bool is_f64 = has("f64") && !has("s64.f64") && !has("u64.f64");
  return is_f64 && std::isnan(std::bit_cast<double>(result)) ? ~std::uint64_t{0} : result;
}

/// Each line of the file is a digest of results, and the pattern of the forms that give them. A
/// failure prints the line as the device would have it, so a new one is recorded on a GPU.
class Record {
 public:
  explicit Record(const std::string& path) {
    std::ifstream file(path);
    for (std::string line; std::getline(file, line);) {
      if (!line.starts_with('#')) lines_.push_back(line);
    }
  }

  std::vector<std::string> forms() const {
    std::vector<std::string> all;
    for (const std::string& line : lines_) std::ranges::move(forms_of(line), back_inserter(all));
    return all;
  }

  /// `results` is called with each form in turn.
  template <class Results>
  void expect(Results results) const {
    ASSERT_FALSE(lines_.empty());
    for (const std::string& line : lines_) {
      std::uint64_t digest = 0xcbf2'9ce4'8422'2325;
      for (const std::string& form : forms_of(line)) {
        for (const std::uint64_t result : results(form)) {
          digest = (digest ^ result) * 0x100'0000'01b3;
          digest ^= digest >> 32;
        }
      }
      EXPECT_EQ(fmt::format("{:08x} {}", digest & 0xffff'ffff, line.substr(kPatternStart)), line);
    }
  }

 private:
  static constexpr std::size_t kPatternStart = 9;

  static std::vector<std::string> forms_of(const std::string& line) {
    return expand_choices(line.substr(kPatternStart));
  }

  std::vector<std::string> lines_;
};

void expect_recorded_results(const Device& device) {
  const Record record(KW_RECORDS "/instructions.txt");
  const std::vector<std::uint64_t> results = run_instructions(device, record.forms());
  auto next = results.begin();
  record.expect([&](const std::string& instruction) {
    std::vector<std::uint64_t> own(instruction_operands().size());
    for (std::uint64_t& result : own) result = comparable_result(instruction, *next++);
    return own;
  });
  Record(KW_RECORDS "/hopper_forms.txt").expect([&](const std::string& form) {
    return run_hopper_form(device, form);
  });
}

/// No A100 or L40 was at hand, and an H100 runs their code with its own rounding. So the emulator's
/// products for those must be the H100's where the sums are exact, and elsewhere within the bound
/// of docs/bounds.md, here for one instruction.
void expect_older_products_agree(const Device& hopper) {
  constexpr unsigned kDeepest = 32;
  const auto value = [](std::uint32_t word, bool is_half, unsigned half) -> double {
    return is_half ? f16_to_float(word >> 16 * half) : std::bit_cast<float>(word);
  };
  std::size_t roundings = 0;
  for (const std::string& form : Record(KW_RECORDS "/hopper_forms.txt").forms()) {
    const auto has = [&](const char* text) { return form.find(text) != std::string::npos; };
    if (!form.starts_with("mma") && !form.starts_with("wmma")) continue;
    if (has("s32") || has("f64")) continue;
    const bool is_fp8 = has("e4m3");
    const bool is_half = has(".f16.e") || has("f16.f16.f16.f");
    const std::string target = is_fp8 ? "sm_89" : "sm_80";
    const auto ours = run_hopper_form(Device::open("emulator", target), form, {target});
    const auto theirs = run_hopper_form(hopper, form, {target});
    const auto sizes = run_hopper_form(hopper, form, {target, /*magnitudes=*/true});
    const std::size_t part = ours.size() / kOperandKinds;
    EXPECT_TRUE(std::equal(ours.begin(), ours.begin() + part, theirs.begin())) << form;
    const double error = is_half ? 0x1p-8 : is_fp8 ? 2 * kDeepest * 0x1p-13 : kDeepest * 0x1p-23;
    std::size_t outside = 0;
    // The moderate operands, which neither overflow nor underflow.
    for (std::size_t at = part; at < 2 * part; ++at) {
      if (ours[at] == theirs[at]) continue;
      ++roundings;
      for (const unsigned half : {0, 1}) {
        const double distance = value(ours[at], is_half, half) - value(theirs[at], is_half, half);
        outside += std::abs(distance) <= error * value(sizes[at], is_half, half) ? 0 : 1;
      }
    }
    EXPECT_EQ(outside, 0) << form;
  }
  EXPECT_GT(roundings, 0) << "the targets round in their own ways";
}

TEST(Instructions, GiveTheBitsOfAnH100) { expect_recorded_results(Device::open("emulator")); }

TEST(Instructions, OfOlderTensorCoresAgreeWithHoppers) {
  expect_older_products_agree(Device::open("emulator"));
}

TEST(Instructions, gpu_gives_the_recorded_bits) {
  std::optional<Device> gpu;
  try {
    gpu = Device::open("cuda", "sm_90");
  } catch (const Error& error) {
    GTEST_SKIP() << "needs a GPU that runs sm_90: " << error.what();
  }
  expect_recorded_results(*gpu);
  expect_older_products_agree(*gpu);
}

}  // namespace
}  // namespace kw::test
