#include "harness/hardware/profile/trace.h"

#include "harness/results/json.h"

namespace kw {

std::string chrome_trace(std::span<const StageResult> results) {
  JsonList events;
  std::int64_t process = 0;
  const auto add = [&](const std::string& name, const char* phase, const Json& rest) {
    events.push_back(
        joined_keys({{"name", name}, {"ph", phase}, {"pid", process}, {"tid", process}}, rest));
  };
  for (const StageResult& result : results) {
    if (!result.details.contains("samples")) continue;
    ++process;
    add("process_name", "M", {{"args", Json{{"name", result.kernel}}}});
    for (const Json& kernel : result.details.at("kernels")) {
      const double start = kernel.at("start_us").get<double>();
      add(kernel.at("name").get<std::string>(), "X",
          {{"ts", start}, {"dur", kernel.at("end_us").get<double>() - start}});
    }
    for (const Json& sample : result.details.at("samples")) {
      for (const auto& [metric, value] : sample.at("metrics").items()) {
        add(metric, "C",
            {{"ts", sample.at("start_us").get<double>()}, {"args", Json{{"value", value}}}});
      }
    }
  }
  return json_text({{"traceEvents", std::move(events)}});
}

}  // namespace kw
