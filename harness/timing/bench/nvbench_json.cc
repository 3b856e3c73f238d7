#include "harness/timing/bench/nvbench_json.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <map>
#include <utility>

#include "harness/timing/bench/axis.h"
#include "support/number_text.h"

namespace kw {
namespace {

const char* type_of(AxisKind kind) {
  if (kind <= AxisKind::pow2) return "int64";
  return kind == AxisKind::real ? "float64" : "string";
}

int exponent(const AxisValue& axis) {
  return std::countr_zero(*parse_number<std::uint64_t>(axis.value));
}

/// The element of `list` with that name, which is added if there is none.
Json& named(Json& list, const char* key, const std::string& name) {
  for (Json& element : list) {
    if (element[key] == name) return element;
  }
  return list.emplace_back(Json{{key, name}});
}

void add_axis_value(Json& axes, const AxisValue& value) {
  Json& axis = named(axes, "name", value.name);
  axis["type"] = value.kind >= AxisKind::dtype ? "type" : type_of(value.kind);
  axis["flags"] = value.kind == AxisKind::pow2 ? "pow2" : "";
  Json& entry = named(axis["values"], "input_string",
                      value.kind == AxisKind::pow2 ? std::to_string(exponent(value)) : value.value);
  entry["description"] = "";
  entry["value"] = value.kind <= AxisKind::real ? Json::parse(value.value) : Json(value.value);
}

Json summaries(const Json& details) {
  Json list = Json::array();
  const auto add = [&](const std::string& tag, const char* type, std::optional<double> value,
                       double scale = 1) {
    if (!value) return;
    // Its numbers are strings.
    const std::string text =
        type[0] == 'i' ? fmt::format("{:.0f}", *value) : fmt::format("{}", *value * scale);
    list.push_back({{"tag", tag},
                    {"data", Json::array({{{"name", "value"}, {"type", type}, {"value", text}}})}});
  };
  const auto figure = [&](std::string_view key) { return find_number(details, key); };
  const auto& times = details.at("kernel_times");
  const auto time = [&](std::string_view key) { return times.at(key).get<double>(); };
  const std::string gpu = "nv/cold/time/gpu/";
  add("nv/cold/sample_size", "int64", figure("samples"));
  for (const char* key : {"min", "max", "mean", "q1", "median", "q3"}) {
    add(gpu + key, "float64", time(key), 1e-6);
  }
  add(gpu + "stdev/absolute", "float64", time("stdev"), 1e-6);
  add(gpu + "stdev/relative", "float64", figure("noise"));
  add(gpu + "iqr/absolute", "float64", time("q3") - time("q1"), 1e-6);
  if (time("median") > 0) {
    add(gpu + "iqr/relative", "float64", (time("q3") - time("q1")) / time("median"));
  }
  add("nv/cold/sm_clock_rate/mean", "float64", figure("sm_clock_mhz"), 1e6);
  add("nv/cold/bw/item_rate", "float64", figure("elements_per_s"));
  add("nv/cold/bw/global/bytes_per_second", "float64", figure("gb_per_s"), 1e9);
  add("nv/cold/bw/global/utilization", "float64", figure("share_of_peak"));
  add("nv/batch/time/gpu/mean", "float64", figure("batch_us"), 1e-6);
  return list;
}

Json state_of(const StageResult& result, const Point& point) {
  std::string name = "Device=0";
  Json values = Json::array();
  for (const AxisValue& axis : point) {
    name += axis.kind == AxisKind::pow2 ? fmt::format(" {}=2^{}", axis.name, exponent(axis))
                                        : fmt::format(" {}={}", axis.name, axis.value);
    values.push_back({{"name", axis.name}, {"type", type_of(axis.kind)}, {"value", axis.value}});
  }
  const bool timed = result.details.contains("kernel_times");
  Json state{{"name", name},
             {"device", 0},
             {"axis_values", std::move(values)},
             {"summaries", timed ? summaries(result.details) : Json::array()},
             {"is_skipped", !timed}};
  if (!timed) {
    state["skip_reason"] = result.findings.empty() ? "not timed" : result.findings[0].message;
  }
  return state;
}

}  // namespace

std::string nvbench_json(const Json& device, std::span<const StageResult> results) {
  Json benchmarks = Json::array();
  std::map<std::string, std::string> first_files;
  for (const StageResult& result : results) {
    // The scripts match benchmarks by name alone.
    const std::string file = text_or_empty(result.details, "file");
    const bool is_first = first_files.emplace(result.kernel, file).first->second == file;
    Json& benchmark =
        named(benchmarks, "name", is_first ? result.kernel : file + ":" + result.kernel);
    if (!benchmark.contains("index")) {
      benchmark["index"] = benchmarks.size() - 1;
      benchmark["devices"] = Json::array({0});
      benchmark["axes"] = Json::array();
    }
    const Point point = point_of(result.details);
    for (const AxisValue& value : point) add_axis_value(benchmark["axes"], value);
    benchmark["states"].push_back(state_of(result, point));
  }
  Json root;
  root["meta"]["version"]["json"] = {{"major", 1}, {"minor", 0}, {"patch", 0}, {"string", "1.0.0"}};
  root["devices"] = Json::array({{{"id", 0}, {"name", text_or_empty(device, "name")}}});
  root["benchmarks"] = std::move(benchmarks);
  return json_text(root);
}

}  // namespace kw
