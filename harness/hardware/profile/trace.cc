#include "harness/hardware/profile/trace.h"

#include "harness/results/json.h"

namespace kw {

std::string chrome_trace(std::span<const StageResult> results) {
  std::vector<Record> events;
  std::int64_t process = 0;
  const auto add = [&](const std::string& name, std::string phase, Record rest) {
    rest.insert(rest.begin(),
                {{"name", name}, {"ph", std::move(phase)}, {"pid", process}, {"tid", process}});
    events.push_back(std::move(rest));
  };
  for (const StageResult& result : results) {
    if (find_field(result.details, "samples") == nullptr) continue;
    ++process;
    add("process_name", "M", {{"args", Record{{"name", result.kernel}}}});
    for (const Record& kernel : result.detail<std::vector<Record>>("kernels")) {
      const double start = field<double>(kernel, "start_us");
      add(field<std::string>(kernel, "name"), "X",
          {{"ts", start}, {"dur", field<double>(kernel, "end_us") - start}});
    }
    for (const Record& sample : result.detail<std::vector<Record>>("samples")) {
      for (const auto& [metric, value] : field<Record>(sample, "metrics")) {
        add(metric, "C",
            {{"ts", field<double>(sample, "start_us")}, {"args", Record{{"value", value}}}});
      }
    }
  }
  return to_json({{"traceEvents", std::move(events)}});
}

}  // namespace kw
