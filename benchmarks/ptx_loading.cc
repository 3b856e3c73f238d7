// Whether loading PTX on the emulator stays linear in its length. See docs/limits.md.
// usage: ptx_loading [GLOB [LINES]]
// With LINES it makes one run of that size, for a profiler or a count of instructions.

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <ctime>
#include <exception>
#include <random>
#include <string>

#include "kernwright/device.h"
#include "support/text.h"

namespace kw {
namespace {

constexpr int kShortLines = 10'000;
constexpr int kGrowth = 10;
constexpr double kMostGrowth = 12;
constexpr int kLinesPerStep = 10;

struct Form {
  const char* name;
  /// Of each kernel; zero for a single one.
  int kernel_lines;
  /// The last line of each step.
  const char* store;
};

constexpr std::array kForms = {
    Form{"many_kernels", 100, "@p st.global.f32 [a + 256], y;"},
    Form{"straight", 0, "st.global.f32 [a + 256], y;"},
    Form{"branching", 0, "@p st.global.f32 [a + 256], y;"},
    Form{"barriers", 0, "st.global.f32 [a + 256], y; bar.sync 0;"},
};

/// No two are alike, so none is in the disk cache.
std::string module_of(const Form& form, int lines) {
  std::string text = fmt::format(".version 8.0 .target sm_90 .address_size 64 // {}\n",
                                 std::mt19937_64(std::random_device()())());
  const int kernel_lines = form.kernel_lines == 0 ? lines : form.kernel_lines;
  for (int kernel = 0; kernel < lines / kernel_lines; ++kernel) {
    text += fmt::format(
        ".entry k{}(.param .u64 first) {{ .reg .b64 start, a; .reg .b32 s, x, y, z; .reg .pred p; "
        "ld.param.u64 start, [first]; mov.u32 s, %tid.x;\n",
        kernel);
    for (int step = 0; step < kernel_lines / kLinesPerStep; ++step) {
      text += fmt::format(
          "add.u64 a, start, {};\nld.global.f32 x, [a];\nfma.rn.f32 z, x, s, x;\n"
          "xor.b32 y, z, {};\nmul.f32 y, y, x;\nsetp.gt.f32 p, y, 0f00000000;\nadd.s32 s, y, s;\n"
          "shl.b32 s, s, 1;\nselp.b32 s, s, z, p;\n{}\n",
          4 * (step % 64), step, form.store);
    }
    text += "}\n";
  }
  return text;
}

double seconds_to_load(const Form& form, int lines) {
  const Device device = Device::open("emulator");
  const std::string text = module_of(form, lines);
  const std::clock_t start = std::clock();
  device.load_module(text);
  return static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
}

bool measure(const Form& form) {
  std::array<double, 3> shorter = {};
  for (double& seconds : shorter) seconds = seconds_to_load(form, kShortLines);
  std::ranges::sort(shorter);
  const double longer = seconds_to_load(form, kShortLines * kGrowth);
  const double growth = longer / shorter[1];
  fmt::print("{:<14}{:7.2f} s{:7.2f} s{:7.1f}x{}\n", form.name, shorter[1], longer, growth,
             growth <= kMostGrowth ? "" : "  missed");
  return growth <= kMostGrowth;
}

}  // namespace
}  // namespace kw

int main(int argc, char** argv) {
  try {
    if (argc <= 2) fmt::print("CPU time to load 10,000 and 100,000 lines\n");
    bool met = true;
    for (const kw::Form& form : kw::kForms) {
      if (argc > 1 && !kw::matches_glob(argv[1], form.name)) continue;
      if (argc > 2) {
        fmt::print("{:.2f} s\n", kw::seconds_to_load(form, std::stoi(argv[2])));
      } else {
        met &= kw::measure(form);
      }
    }
    return met ? 0 : 1;
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}\n", error.what());
  }
  return 2;
}
