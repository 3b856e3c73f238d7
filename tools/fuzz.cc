#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <future>
#include <limits>
#include <mutex>

#include "harness/correctness/verify/agenda.h"
#include "harness/results/report.h"
#include "tools/cases.h"
#include "tools/flags.h"
#include "tools/fuzz_speed.h"
#include "tools/fuzz_worker.h"
#include "tools/output.h"
#include "tools/shard.h"

DEFINE_uint64(cases, 100, "how many cases to run");
DEFINE_uint64(first, 0, "the number of the first case");
DEFINE_uint64(max_elements, kw::FuzzOptions{}.most_elements, "the most elements of a tensor");
DEFINE_bool(sizes, false, "make some extents of each case sizes");
DEFINE_bool(shrink, false, "shrink the failing kernels of FILE... in place of drawing cases");
DEFINE_bool(speed, false, "time large graphs like models', and list the slowest against a floor");

DECLARE_string(without);

namespace kw::cli {
namespace {

constexpr std::uint64_t kMostCases = 1'000'000;
constexpr std::uint64_t kMostElements = std::uint64_t{1} << 32;

/// More failures than this mostly have one cause, and shrinking each would take hours.
constexpr int kMostToShrink = 10;

bool is_given(const char* flag) { return !gflags::GetCommandLineFlagInfoOrDie(flag).is_default; }

void check_range(std::string_view flag, std::uint64_t value, std::uint64_t least,
                 std::uint64_t most) {
  if (value >= least && value <= most) return;
  throw InputError(fmt::format("--{} is from {} to {}, not {}", flag, least, most, value));
}

bool is_worth_printing(const StageResult& result) {
  return !result.passed() || std::ranges::any_of(result.notes, [](const std::string& note) {
    return note.starts_with("warning:");
  });
}

/// This shard's cases, which each thread takes one at a time.
class Campaign {
 public:
  Campaign(FuzzOptions options, std::vector<std::uint64_t> numbers)
      : options_(std::move(options)), numbers_(std::move(numbers)), results_(numbers_.size()) {}

  std::vector<StageResult> run(FuzzWorker& first, std::size_t jobs) && {
    std::vector<std::future<void>> others(std::max<std::size_t>(jobs, 1) - 1);
    for (auto& other : others) other = std::async(std::launch::async, [&] { help(); });
    work(first);
    for (auto& other : others) other.get();
    return std::move(results_);
  }

 private:
  void help() {
    std::optional<FuzzWorker> worker;
    try {
      worker.emplace();
    } catch (const UnavailableError& error) {
      const std::scoped_lock lock(printing_);
      return say(fmt::format("Going on with one worker less: {}\n", error.what()));
    }
    work(*worker);
  }

  void work(FuzzWorker& worker) {
    try {
      take_cases(worker);
    } catch (...) {
      next_ = numbers_.size();
      throw;
    }
  }

  void take_cases(FuzzWorker& worker) {
    for (std::size_t i = next_++; i < numbers_.size(); i = next_++) {
      StageResult& result = results_[i];
      result =
          worker.run(draw_case(options_, numbers_[i]), [&] { return shrunk_++ < kMostToShrink; });
      result.add_first({{"case", numbers_[i]}});
      const std::scoped_lock lock(printing_);
      if (is_worth_printing(result) || FLAGS_cases == 1) say(to_string(result));
      ++done_;
      if (done_ % 100 == 0 && done_ < numbers_.size()) {
        say(fmt::format("{} of {} cases\n", done_, numbers_.size()));
      }
    }
  }

  FuzzOptions options_;
  std::vector<std::uint64_t> numbers_;
  std::vector<StageResult> results_;
  std::atomic<std::size_t> next_ = 0;
  std::atomic<int> shrunk_ = 0;
  std::mutex printing_;
  std::size_t done_ = 0;
};

Exit finish(const Json& device, std::span<const StageResult> results) {
  if (!results.empty()) say(tally(results));
  write_json(report_json(device, results));
  return exit_status(results);
}

/// Those of this shard.
std::vector<std::uint64_t> case_numbers() {
  refuse_flags({"kernel", "generated", "set", "schedule", "db"}, "is for --shrink");
  check_range("cases", FLAGS_cases, 1, kMostCases);
  check_range("first", FLAGS_first, 0, std::numeric_limits<std::int64_t>::max() - kMostCases);
  check_range("max-elements", FLAGS_max_elements, 1, kMostElements);
  std::vector<std::uint64_t> numbers;
  for (std::uint64_t i = 0; i < FLAGS_cases; ++i) {
    if (this_shard().takes(i)) numbers.push_back(FLAGS_first + i);
  }
  return numbers;
}

Exit run_speed_cases() {
  refuse_flags({"shrink", "quick", "without", "jobs", "shard"}, "is not for --speed");
  const std::vector<std::uint64_t> numbers = case_numbers();
  if (!is_given("max_elements")) return fuzz_speed(numbers, {});
  check_range("max-elements", FLAGS_max_elements, kLeastSpeedElements, kMostElements);
  return fuzz_speed(numbers, FLAGS_max_elements);
}

Exit run_drawn_cases() {
  std::vector<std::uint64_t> numbers = case_numbers();
  FuzzOptions options{FLAGS_seed, static_cast<std::int64_t>(FLAGS_max_elements)};
  options.sizes = FLAGS_sizes;
  if (is_given("math")) options.math = math_flag();
  const std::size_t jobs = std::min<std::size_t>(
      this_shard().count > 1 && FLAGS_jobs == 0 ? 1 : jobs_flag(), numbers.size());
  // Idle threads of the reference spin, on the cores that other workers need.
  if (jobs > 1 || this_shard().count > 1) setenv("OMP_NUM_THREADS", "1", 0);

  FuzzWorker worker;
  const auto device = worker.device().at("id").get<std::string>();
  if (device != "emulator" || !FLAGS_target.empty()) options.target = target_of(worker.device());
  if (this_shard().count > 1) {
    add_to_job(
        fmt::format("{} {} {} {}", FLAGS_cases, FLAGS_first, FLAGS_max_elements, is_given("math")));
    say(fmt::format("Shard {} takes {} of {}\n", to_string(this_shard()), numbers.size(),
                    FLAGS_cases));
  }
  say(fmt::format("On {}{}, as {}\n", device == "emulator" ? "the " : "", device,
                  options.target ? options.target->name : "every target"));
  return finish(worker.device(), Campaign(options, std::move(numbers)).run(worker, jobs));
}

Exit shrink_kernels(Files files) {
  refuse_flags({"cases", "first", "max-elements", "jobs"}, "is not for --shrink");
  const std::vector<SelectedKernel> kernels = my_shard(select_kernels(files));
  FuzzWorker worker;
  say(heading(worker.device()));
  std::vector<StageResult> results;
  for (const SelectedKernel& kernel : kernels) {
    show(results.emplace_back(worker.shrink(kernel)));
  }
  return finish(worker.device(), results);
}

Exit fuzz(Files files) {
  timeout_flag();
  parse_family_names(FLAGS_without);
  if (FLAGS_shrink && !FLAGS_speed) return shrink_kernels(files);
  if (!files.empty()) throw InputError("fuzz draws its own kernels; to shrink yours, add --shrink");
  return FLAGS_speed ? run_speed_cases() : run_drawn_cases();
}

}  // namespace

Command fuzz_command() {
  return {
      .name = "fuzz",
      .arguments = "[--speed] [FLAGS] | --shrink FILE... [FLAGS]",
      .summary = "verify random kernels under random schedules, and shrink what fails",
      .description =
          R"(Verifies random graphs under random legal schedules: on the emulator for every target, on a GPU
for its own. A failure is shrunk, and saved in fuzz-failures/ or the folder of --save. With --shrink
it takes your own failing kernel, and looks for smaller params with which it fails the same way.
With --speed it times large graphs under their default schedules, and lists the slowest.

  kernwright fuzz --cases 1000 --seed 1
  kernwright fuzz --seed 1 --first 417 --cases 1
  kernwright fuzz --speed --cases 300 --save slow
  kernwright fuzz --shrink mine.kw --kernel softmax)",
      .flags = {"cases",    "first",  "seed",   "max-elements", "jobs",      "save",
                "device",   "target", "math",   "quick",        "without",   "shard",
                "timeout",  "json",   "shrink", "kernel",       "generated", "set",
                "schedule", "db",     "speed",  "sizes"},
      .run = fuzz,
      .flag_help = {
          {"target", "such as sm_90 or gfx942; by default the GPU's own, else every one"}}};
}

}  // namespace kw::cli
