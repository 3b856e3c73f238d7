#include "tests/codegen/helpers.h"

#include <fmt/core.h>

#include <algorithm>

#include "kernwright/error.h"
#include "ops/expand.h"

namespace kw::test {

std::string kernel_text(const std::string& inputs, std::string body, const std::string& outputs) {
  std::ranges::replace(body, ';', '\n');
  return fmt::format("kernel k({}) {{\n{}\nreturn {}\n}}\n", inputs, body, outputs);
}

std::string only(const std::string& knobs) {
  return to_string(every_knob({})) + ",search=false," + knobs;
}

const Target& h100() { return find_target("h100"); }

FusedGraph fused(const std::string& text) { return fuse(expand_composites(parse_kernel(text))); }

Plan planned(const std::string& text, const std::string& schedule, const Target& target) {
  return plan_launches(expand_composites(parse_kernel(text)), target, parse_overrides(schedule));
}

Program generated(const std::string& text, const std::string& schedule, const Target& target) {
  return generate(parse_kernel(text), {.target = target, .schedule = schedule});
}

std::string described(const std::string& text, const std::string& schedule, const Target& target) {
  return describe_schedule(parse_kernel(text), {.target = target, .schedule = schedule});
}

std::string refusal(const std::string& text, const std::string& schedule, const Target& target) {
  const Graph graph = parse_kernel(text);
  try {
    generate(graph, {.target = target, .schedule = schedule});
  } catch (const InputError& error) {
    return error.what();
  }
  return "accepted";
}

}  // namespace kw::test
