#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "kernwright/device.h"

// Runs PTX instructions on fixed operands, so that the emulator can be compared with a GPU. An
// instruction reads `h0` to `h2` (16 bits), `r0` to `r2` (32), `w0` to `w2` (64) and `p0`, and
// writes `hd`, `rd`, `wd` or `pd`. `[own]` is 8 global bytes of its thread, and `[row]` 16 shared.
namespace kw::test {

/// One thread's sources, as they lie in memory.
struct Operands {
  std::uint64_t w[3];
  std::uint32_t r[3];
  std::uint16_t h[3];
};

/// Every pair of edge values for the first two sources, and then random ones.
const std::vector<Operands>& instruction_operands();

/// `add.<u32|s32>` stands for two instructions.
std::vector<std::string> expand_choices(const std::string& pattern);

/// For each instruction, its result for each of the operands.
std::vector<std::uint64_t> run_instructions(const Device& device,
                                            std::span<const std::string> instructions);

}  // namespace kw::test
