#include "tests/emulator/instructions.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <fstream>
#include <optional>

#include "kernwright/error.h"

namespace kw::test {
namespace {

/// Which of several NaNs an instruction in f64 passes on is not emulated.
std::uint64_t comparable_result(const std::string& instruction, std::uint64_t result) {
  const auto has = [&](const char* text) { return instruction.find(text) != std::string::npos; };
  const bool is_f64 = has("f64") && !has("s64.f64") && !has("u64.f64");
  return is_f64 && std::isnan(std::bit_cast<double>(result)) ? ~std::uint64_t{0} : result;
}

/// A failure prints the line as the device would have it, so a new one is recorded on a GPU.
void expect_recorded_results(const Device& device) {
  std::ifstream file(KW_INSTRUCTIONS);
  std::vector<std::string> lines;
  std::vector<std::string> instructions;
  constexpr std::size_t kPatternStart = 9;
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with('#')) continue;
    lines.push_back(line);
    for (std::string& one : expand_choices(line.substr(kPatternStart)))
      instructions.push_back(std::move(one));
  }
  ASSERT_FALSE(lines.empty());
  const std::vector<std::uint64_t> results = run_instructions(device, instructions);
  auto result = results.begin();
  for (const std::string& line : lines) {
    std::uint64_t digest = 0xcbf2'9ce4'8422'2325;
    for (const std::string& instruction : expand_choices(line.substr(kPatternStart))) {
      for (std::size_t set = 0; set < instruction_operands().size(); ++set) {
        digest = (digest ^ comparable_result(instruction, *result++)) * 0x100'0000'01b3;
        digest ^= digest >> 32;
      }
    }
    EXPECT_EQ(fmt::format("{:08x} {}", digest & 0xffff'ffff, line.substr(kPatternStart)), line);
  }
}

TEST(Instructions, GiveTheBitsOfAnH100) { expect_recorded_results(Device::open("emulator")); }

TEST(Instructions, gpu_gives_the_recorded_bits) {
  std::optional<Device> gpu;
  try {
    gpu = Device::open("cuda", "sm_90");
  } catch (const Error& error) {
    GTEST_SKIP() << "needs a GPU that runs sm_90: " << error.what();
  }
  expect_recorded_results(*gpu);
}

}  // namespace
}  // namespace kw::test
