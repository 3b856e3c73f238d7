#include "tests/end_to_end/mutation/study.h"

#include <fmt/core.h>

#include <map>
#include <random>

#include "codegen/generate.h"
#include "emulator/emulator.h"
#include "harness/correctness/verify/verify_program.h"
#include "support/check.h"
#include "tests/end_to_end/mutation/behaviour.h"
#include "tests/end_to_end/mutation/mutants.h"
#include "tests/support/kernels.h"

namespace kw::test {
namespace {

std::vector<Mutant> sample(std::vector<Mutant> mutants, int per_kind, int seed) {
  std::mt19937_64 random(seed);
  std::map<std::string_view, int> taken;
  std::vector<Mutant> chosen;
  while (!mutants.empty()) {
    std::swap(mutants[random() % mutants.size()], mutants.back());
    if (taken[mutants.back().kind]++ < per_kind) chosen.push_back(std::move(mutants.back()));
    mutants.pop_back();
  }
  return chosen;
}

}  // namespace

std::string to_string(const Subject& subject) {
  return fmt::format("{} of {} for {}{}{}", subject.expression, subject.inputs, subject.target,
                     subject.schedule.empty() ? "" : " with ", subject.schedule);
}

std::span<const Subject> subjects() {
  static const Subject kSubjects[] = {
      {"x: f32[3, 2500]", "max(x, axis=1)", "map=block"},
      {"x: f32[37, 130]", "sum(x, axis=1)", "map=warp"},
      {"x: f32[9001]", "sum(x)", "split=4,finish=ticket"},
      {"x: bf16[5, 1500]", "sum(x, axis=1)", "split=2,finish=cluster,map=block"},
      {"x: f16[150, 52]", "mean(x, axis=0)", "split=3,finish=launch"},
      {"x: f32[700, 7]", "sum(x, axis=1)", "tile=true"},
      {"x: f64[4, 6, 70]", "sum(x, axis=[0, 2])", "", "gfx942"},
      {"x: i32[6, 777]", "sum(x, axis=1)"},
      {"x: f32[5000]", "min(x)", "split=3,finish=launch", "gfx942"},
      {"x: i16[90, 41]", "max(x, axis=0)"},
      {"x: f32[4, 1999]", "argmax(x, axis=1)", "split=2,finish=ticket"},
      {"x: bf16[60, 44]", "argmin(x, axis=0)"},
      {"x: f32[21, 90]", "prod(x, axis=1)"},
      {"x: bool[9, 900]", "any(x, axis=1)"},
      {"x: f32[5, 1300]", "var(x, axis=1, correction=1)", "map=block"},
      {"x: f32[6, 1100]", "logsumexp(x, axis=1)", "split=2,finish=ticket"},
      {"x: f32[13, 300]", "softmax(x * 3, axis=1)"},
      {"x: bf16[3, 2200]", "softmax(x, axis=1)", "residency=shared,map=block"},
      {"x: f32[21, 100]", "softmax(x, axis=0)", "", "gfx942"},
      {"x: f16[3, 1800]", "log_softmax(x, axis=1)", "residency=launches"},
      {"x: f32[7, 520], w: f32[520], b: f32[520]", "layer_norm(x, w, b, eps=1e-5)", "map=block"},
      {"x: bf16[10, 333], w: bf16[333]", "rms_norm(x, w, eps=1e-6)"},
      {"x: f32[11, 200] strides=[203, 1] offset=1, w: f32[200]", "sum(x * w, axis=1)"},
      {"a: f32[50, 70], b: f32[70, 50]", "a + transpose(b, [1, 0])"},
      {"x: bf16[19, 131], b: bf16[131]", "gelu(x + b)"},
  };
  return kSubjects;
}

std::vector<Outcome> study(const Subject& subject, int per_kind, int seed) {
  constexpr int kTrials = 100;
  constexpr std::uint64_t kIterationLimit = 1 << 22;
  const Graph graph = parse_kernel(
      fmt::format("kernel k({}) {{\n y = {}\n return y\n}}", subject.inputs, subject.expression));
  const Target target = find_target(subject.target);
  const auto device = open_emulator(target, {.iteration_limit = kIterationLimit});
  const Program original = generate(graph, {.target = target, .schedule = subject.schedule});
  const Behaviour behaviour(graph, original, *device, kTrials);
  check(verify_program(graph, original, *device).passed() && !behaviour.differs(original),
        "a kernel passes, and behaves as itself, before it is mutated");

  std::vector<Outcome> outcomes;
  for (Mutant& mutant : sample(mutants_of(original.source), per_kind, seed)) {
    Outcome& outcome = outcomes.emplace_back(mutant.kind, mutant.change);
    Program program = original;
    program.source = std::move(mutant.source);
    try {
      outcome.differs = behaviour.differs(program);
    } catch (const InputError&) {
      outcome.compiles = false;
      continue;
    }
    const StageResult result = verify_program(graph, program, *device);
    if (result.status == Status::fail) outcome.finding = result.findings[0].kind;
  }
  return outcomes;
}

}  // namespace kw::test
